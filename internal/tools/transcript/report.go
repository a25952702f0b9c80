package transcript

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// Report sums up transcripts.
type Report struct {
	Tally
	// LiveCalls were answered by no snapshot.
	LiveCalls   int            `json:"liveCalls"`
	SnapshotIDs []string       `json:"snapshotIds"`
	ErrorKinds  map[string]int `json:"errorKinds"`
	// Tools has the one that returned most first, and Missed the key that most calls lacked.
	Tools    []ToolTally `json:"tools"`
	Missed   []Miss      `json:"missed"`
	Warnings []string    `json:"warnings"`
}

// Tally counts calls.
type Tally struct {
	Calls           int   `json:"calls"`
	Bytes           int64 `json:"bytes"`
	Errors          int   `json:"errors"`
	CallsWithMisses int   `json:"callsWithMisses"`
}

// ToolTally counts the calls of one tool.
type ToolTally struct {
	Tool string `json:"tool"`
	Tally
}

// Miss is a key and the number of calls that lacked it.
type Miss struct {
	Key   providers.Key `json:"key"`
	Calls int           `json:"calls"`
}

func (t Tally) plus(call Call) Tally {
	return Tally{t.Calls + 1, t.Bytes + call.Bytes, t.Errors + min(len(call.ErrorKind), 1), t.CallsWithMisses + min(call.MissedTotal, 1)}
}

// Summarize reads transcripts.
func Summarize(paths ...string) (Report, error) {
	r := Report{SnapshotIDs: []string{}, ErrorKinds: map[string]int{}, Tools: []ToolTally{}, Missed: []Miss{}, Warnings: []string{}}
	byTool, byKey, bySnapshot := map[string]Tally{}, map[providers.Key]int{}, map[string]int{}
	add := func(call Call) error {
		r.Tally, byTool[call.Tool] = r.plus(call), byTool[call.Tool].plus(call)
		bySnapshot[call.SnapshotID]++
		r.ErrorKinds[call.ErrorKind]++
		for _, key := range call.Missed {
			byKey[key]++
		}
		return nil
	}
	for _, path := range paths {
		if err := Read(path, func(warning string) { r.Warnings = append(r.Warnings, warning) }, add); err != nil {
			return r, err
		}
	}
	r.LiveCalls = bySnapshot[""]
	delete(bySnapshot, "")
	delete(r.ErrorKinds, "")
	r.SnapshotIDs = append(r.SnapshotIDs, slices.Sorted(maps.Keys(bySnapshot))...)
	for tool, tally := range byTool {
		r.Tools = append(r.Tools, ToolTally{tool, tally})
	}
	for key, calls := range byKey {
		r.Missed = append(r.Missed, Miss{key, calls})
	}
	text.Sort(r.Tools, func(a, b ToolTally) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Tool, b.Tool)) })
	text.Sort(r.Missed, func(a, b Miss) int { return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Key, b.Key)) })
	return r, nil
}
