package summaryfile

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/providers"
)

// head is what is known of a run without reading its detail. Every question reads every head, so they are not JSON,
// which took ten times as long. A head is a row of fields, each a decimal number and a colon. A text follows
// the number that is its length.
type head struct {
	key providers.Key
	// run has no Key if its record cannot be read.
	run providers.Run
	// remembered is the JSON of what history takes, or empty.
	remembered string
	// inputs are the keys and prefixes outside the run's own that the summary was made from, one on each line.
	inputs string
	// offset and bytes locate the detail.
	offset, bytes int64
}

func (h *head) failures() (failures []history.Failure, isSound bool) {
	isSound = h.remembered == "" || json.Unmarshal([]byte(h.remembered), &failures) == nil
	return failures, isSound
}

func (h *head) setFailures(failures []history.Failure) error {
	if len(failures) == 0 {
		return nil
	}
	encoded, err := json.Marshal(failures)
	h.remembered = string(encoded)
	return err
}

func (h *head) inputKeys() (keys []providers.Key) {
	for line := range strings.Lines(h.inputs) {
		keys = append(keys, providers.Key(strings.TrimSuffix(line, "\n")))
	}
	return keys
}

func (h *head) setInputs(keys []providers.Key) {
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(string(key) + "\n")
	}
	h.inputs = lines.String()
}

// codec writes fields or reads them, so that one list of them serves both.
type codec interface {
	text(*string)
	number(*int64)
}

func (h *head) code(c codec) {
	r := &h.run
	for _, field := range [...]*string{
		(*string)(&h.key), &h.remembered, &h.inputs, (*string)(&r.Key), (*string)(&r.ID), (*string)(&r.PipelineID), &r.Number, &r.Pipeline,
		&r.URL, &r.Branch, &r.TargetBranch, &r.DefaultBranch, &r.Commit, &r.BaseCommit, &r.Epoch, (*string)(&r.Outcome), &r.Word,
	} {
		c.text(field)
	}
	var forPullRequest int64
	if r.ForPullRequest {
		forPullRequest = 1
	}
	for _, field := range [...]*int64{&h.offset, &h.bytes, &r.Sequence, &forPullRequest} {
		c.number(field)
	}
	r.ForPullRequest = forPullRequest != 0
	for _, field := range [...]*providers.Time{&r.Queued, &r.Started, &r.Finished} {
		seconds, nanoseconds := field.Unix(), int64(field.Nanosecond())
		c.number(&seconds)
		c.number(&nanoseconds)
		field.Time = time.Unix(seconds, nanoseconds).UTC()
	}
}

type encoder struct{ data []byte }

func (e *encoder) text(field *string) {
	e.number(new(int64(len(*field))))
	e.data = append(e.data, *field...)
}

func (e *encoder) number(field *int64) { e.data = append(strconv.AppendInt(e.data, *field, 10), ':') }

func (h head) encode() []byte {
	var e encoder
	h.code(&e)
	return e.data
}

// decoder yields zeros after a failure, so that its caller checks once.
type decoder struct {
	rest   string
	failed bool
}

func (d *decoder) text(field *string) {
	var length int64
	if d.number(&length); length < 0 || length > int64(len(d.rest)) {
		d.failed, length = true, 0
	}
	*field, d.rest = d.rest[:length], d.rest[length:]
}

func (d *decoder) number(field *int64) {
	digits, rest, found := strings.Cut(d.rest, ":")
	number, err := strconv.ParseInt(digits, 10, 64)
	*field, d.rest, d.failed = number, rest, d.failed || !found || err != nil
}

func decodeHeads(text string) (heads []*head, _ error) {
	for d := (&decoder{rest: text}); d.rest != ""; {
		h := new(head)
		if h.code(d); d.failed {
			return nil, errMalformed
		}
		heads = append(heads, h)
	}
	return heads, nil
}
