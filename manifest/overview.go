package manifest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

func (b HeldBuild) key() providers.Key {
	return providers.NewKey("azdo", strings.ToLower(b.Org), strings.ToLower(b.Project), "builds", strconv.FormatInt(b.BuildID, 10))
}

func (r HeldRun) key() providers.Key {
	owner, name, _ := strings.Cut(strings.ToLower(r.Repo), "/")
	return providers.NewKey("github", owner, name, "runs", strconv.FormatInt(r.RunID, 10))
}

func (r OtherRun) key() providers.Key { return r.Key }

// RunKeys returns the keys of the records of the builds and runs that are held.
func (o Overview) RunKeys() []providers.Key {
	return slices.Concat(keysOf(o.Builds), keysOf(o.Runs), keysOf(o.OtherRuns))
}

type keyed interface{ key() providers.Key }

func keysOf[T keyed](held []T) (keys []providers.Key) {
	for _, one := range held {
		keys = append(keys, one.key())
	}
	return keys
}

// OnlyRuns returns the builds and runs whose records pass a test, and nothing else.
func (h Holdings) OnlyRuns(test func(record providers.Key) bool) Holdings {
	return Holdings{Builds: only(h.Builds, test), Runs: only(h.Runs, test), OtherRuns: only(h.OtherRuns, test)}
}

func only[T keyed](held []T, test func(providers.Key) bool) []T {
	return slices.DeleteFunc(slices.Clone(held), func(one T) bool { return !test(one.key()) })
}

// HoldsInPart reports whether a run whose record is held is there only for the baseline. It does not ask the baseline's
// own list, which is empty if the collection was stopped. A nil Overview has no baseline.
func (o *Overview) HoldsInPart(run providers.Key) bool {
	return o != nil && o.Baseline > 0 && !slices.Contains(o.RunKeys(), run)
}

// Overview is what a reader of a snapshot needs to know before trusting its answers.
type Overview struct {
	ID            string         `json:"id"`
	FormatVersion int            `json:"formatVersion"`
	Kind          string         `json:"kind"`
	HlxVersion    string         `json:"hlxVersion"`
	CollectedAt   providers.Time `json:"collectedAt"`
	Complete      bool           `json:"complete"`
	Builds        []HeldBuild    `json:"builds"`
	Runs          []HeldRun      `json:"runs"`
	HelixJobs     []string       `json:"helixJobs"`
	OtherRuns     []OtherRun     `json:"otherRuns,omitempty"`
	Checkout      *HeldCheckout  `json:"checkout,omitempty"`
	// Baseline is the most runs of the base that were taken for verdicts.
	Baseline int `json:"baseline,omitempty"`
	// BaselineHeld names those runs, and says what could not be had of them.
	BaselineHeld *Baseline `json:"baselineHeld,omitempty"`
	// Scopes is absent for an exported cache, which followed no policy.
	Scopes           *providers.Scopes         `json:"scopes,omitempty"`
	Gaps             []Gap                     `json:"gaps"`
	Running          []providers.RunningRecord `json:"running"`
	Keys             int64                     `json:"keys"`
	RecordedFailures int64                     `json:"recordedFailures"`
	RawBytes         int64                     `json:"rawBytes"`
	StoredBytes      int64                     `json:"storedBytes"`
	Masked           int64                     `json:"masked"`
	// Binaries counts the files that could not be scrubbed.
	Binaries int64 `json:"binaries,omitempty"`
}

// Overview summarises a snapshot's header.
func (h Header) Overview() Overview {
	contents := h.Snapshot.Contents
	overview := Overview{
		ID: contents.ID, FormatVersion: contents.FormatVersion, Kind: h.Kind, HlxVersion: h.HlxVersion,
		CollectedAt: h.CollectedAt(), Complete: h.Complete,
		Builds: orEmpty(h.Holdings.Builds), Runs: orEmpty(h.Holdings.Runs), HelixJobs: orEmpty(h.Holdings.HelixJobs),
		OtherRuns: h.Holdings.OtherRuns, Checkout: h.Holdings.Checkout,
		Gaps: orEmpty(h.IncompleteDetails), Running: orEmpty(h.Running),
		Keys: contents.Keys, RecordedFailures: contents.RecordedFailures, RawBytes: contents.RawBytes,
		StoredBytes: contents.StoredBytes(), Masked: h.Redaction.Total, Binaries: h.Redaction.Binaries,
	}
	if h.Baseline != nil {
		overview.Baseline, overview.BaselineHeld = h.Baseline.Limit, h.Baseline
	}
	if p := h.Policy; p != nil {
		overview.Scopes = &providers.Scopes{Logs: p.LogScope, Tests: p.TestScope, TestAttachments: p.TestAttachmentScope, Helix: p.HelixScope}
	}
	return overview
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
