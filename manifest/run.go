package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/klauspost/compress/zstd"

	"github.com/hlx/hlx/providers"
)

// maxRunBytes bounds the text of one run's attempts.
const maxRunBytes = 1 << 30

// The options are constants, so neither can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<17), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxRunBytes), zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

// Run is one member of a set, with its attempts compressed. It says enough of them that neither the manifest's totals
// nor the next collection of a series has to read them.
type Run struct {
	BuildID int64         `json:"buildId"`
	Record  providers.Key `json:"record"`
	// Keys are those of its evidence, in order.
	Keys    []providers.Key `json:"-"`
	Summary Summary         `json:"summary"`
	// Required, Read and Refused list, with spaces between them, the operations that had such an attempt.
	Required string `json:"required,omitempty"`
	Read     string `json:"read,omitempty"`
	Refused  string `json:"refused,omitempty"`
	// Unmatched has a gap for each pattern that matched nothing in this run. It stands only if every run has it.
	Unmatched []Gap     `json:"unmatched,omitempty"`
	Unsettled Unsettled `json:"unsettled,omitzero"`

	// Frame holds the attempts. It is nil while they lie only in a snapshot, at Place.
	Frame []byte `json:"-"`
	Place Place  `json:"place"`
	// sections are the parts of the frame's text, one for each phase.
	sections []section
}

// Unsettled is what gives reason to collect a run again, although its epoch is the same.
type Unsettled struct {
	// Failed means that a required attempt met a failure that may pass.
	Failed bool `json:"failed,omitempty"`
	// RefusedBy lists, with spaces between them, the providers that refused a required attempt.
	RefusedBy string `json:"refusedBy,omitempty"`
	// MissingAt is the earliest time at which something required was not found, or made no sense.
	MissingAt providers.Time `json:"missingAt,omitzero"`
	// GoingAt is the latest time at which work that outlives the run had not ended.
	GoingAt providers.Time `json:"goingAt,omitzero"`
	// Short means that the provider sent something required empty or cut short.
	Short bool `json:"short,omitempty"`
	// Mixed means that the evidence is of two collections, and its parts are yet to be compared.
	Mixed bool `json:"mixed,omitempty"`
}

// Place is where a run's frame lies among a snapshot's files of attempts.
type Place struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset"`
	Bytes  int64 `json:"bytes"`
}

type section struct {
	phase      string
	start, end int
}

// CompareAttempts gives the order of a set's attempts.
func CompareAttempts(a, b Attempt) int {
	return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.ID, b.ID))
}

// NewRun sorts, counts and compresses a member's attempts.
func NewRun(buildID int64, attempts []Attempt) (*Run, error) {
	slices.SortFunc(attempts, CompareAttempts)
	run := &Run{BuildID: buildID, Summary: Summarize(attempts)}
	operation := func(a Attempt) string { return a.Operation }
	run.Required = Words(attempts, func(a Attempt) bool { return a.Required }, operation)
	run.Read, run.Refused = Words(attempts, Attempt.Succeeded, operation), Words(attempts, Attempt.WasRefused, operation)
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for i, a := range attempts {
		if i == 0 || a.Phase != attempts[i-1].Phase {
			run.sections = append(run.sections, section{phase: a.Phase, start: text.Len()})
		}
		if err := lines.Encode(&attempts[i]); err != nil {
			return nil, err
		}
		run.sections[len(run.sections)-1].end = text.Len()
		if a.Skip != nil && a.Skip.Kind == providers.SkipNoMatches {
			run.Unmatched = append(run.Unmatched, Gap{Code: GapFetchSkipped, Message: a.Skip.Message, Operation: a.Operation})
		}
	}
	// The encoder leaves room for the whole text.
	run.Frame = append([]byte{}, compressor().EncodeAll(text.Bytes(), nil)...)
	return run, nil
}

// Words joins, in order and once each, the words of the attempts that pass a test.
func Words(attempts []Attempt, test func(Attempt) bool, wordOf func(Attempt) string) string {
	var words []string
	for _, a := range attempts {
		if test(a) && !slices.Contains(words, wordOf(a)) {
			words = append(words, wordOf(a))
		}
	}
	slices.Sort(words)
	// Most runs of a set have the same.
	return unique.Make(strings.Join(words, " ")).Value()
}

// Operations joins one of the lists of operations over several runs.
func Operations(runs []*Run, listOf func(*Run) string) map[string]bool {
	operations, last := map[string]bool{}, ""
	for _, run := range runs {
		if list := listOf(run); list != last {
			for operation := range strings.FieldsSeq(list) {
				operations[operation] = true
			}
			last = list
		}
	}
	return operations
}

// DecodeFrame returns the attempts in a run's Frame.
func DecodeFrame(frame []byte) (attempts []Attempt, _ error) {
	text, err := decompressor().DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("a run's attempts cannot be decompressed: %w", err)
	}
	for line := range bytes.Lines(text) {
		var attempt Attempt
		if err := json.Unmarshal(line, &attempt); err != nil {
			return nil, unreadable(err)
		}
		attempts = append(attempts, attempt)
	}
	return attempts, nil
}
