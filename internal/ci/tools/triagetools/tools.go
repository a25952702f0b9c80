// Package triagetools holds the tools that say why a run failed, and those of its history.
package triagetools

import (
	"reflect"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/tools"
)

// Toolset is the toolset of every tool here.
const Toolset = "triage"

const triageTool = "triage_pipeline_failure"

// All returns the tools of this package.
func All() []tools.Tool {
	return []tools.Tool{
		answering[Report](tools.Define(spec(triageTool, tools.ReadsProvider,
			"Start here: say why a run failed and what to do, in one call. Reads test results, reports and logs of all attempts, "+
				"and returns each failure once, with evidence, the call that shows more, and a verdict: new, inherited, flaky or infrastructure."), Triage)),
		answering[extract.Result](tools.Define(spec("extract_failure_signal", tools.ReadsProvider,
			"Find the failures in one log or test report (JUnit, TRX, xUnit, NUnit, go test -json), with line numbers and signatures. "+
				"Give text; or run with logId (GitHub: jobId); or run with artifactName and memberPath; or a Helix jobId with workItem."), Extract)),
		tools.Define(spec("find_similar_past_failures", tools.ReadsLocal,
			"Look a failure up in history by signature or text: in how many runs, since when, whether retries passed, and its notes. "+
				"History holds the runs that were triaged, or those of the snapshot being replayed."), FindSimilar),
		tools.Define(spec("record_triage_note", tools.WritesHistory|tools.ReadsProvider,
			"Save a conclusion about a failure's signature, which later triage shows. Repeating a note changes nothing. "+
				"While a snapshot is replayed, notes last only until the server stops."), RecordNote),
	}
}

func spec(name string, effects tools.Effects, description string) tools.Spec {
	return tools.Spec{Name: name, Toolset: Toolset, Effects: effects, Description: description}
}

// answering declares the JSON of a tool that can answer in text too.
func answering[T any](tool tools.Tool) tools.Tool {
	tool.Output = reflect.TypeFor[T]()
	return tool
}

// The values of a format parameter, other than text.
const (
	formatJSON     = "json"
	formatMarkdown = "markdown"
)

// sizeOf measures a result as its text is sent, with the line break that a command adds to JSON.
func sizeOf(result any) int {
	if text, ok := result.(tools.Text); ok {
		return len(text)
	}
	data, _ := tools.Marshal(result)
	return len(data) + 1
}
