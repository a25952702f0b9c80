package triagetools

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/ci/trend"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/providers"
)

func TestAnswersKeepToTheirSizeAndAlwaysAdvance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		return strings.Repeat([]string{"a ", "`", "@", `"`, "𝔘", "##["}[random.IntN(6)], 1+random.IntN(700))
	}
	for range 60 {
		a := answer{in: TriageInput{Format: []string{"json", "text", "markdown"}[random.IntN(3)], MaxBytes: 3000 + random.IntN(4000)}}
		a.Run.Pipeline, a.Run.Branch, a.Run.TargetBranch = text(), text(), text()
		for range 1 + random.IntN(8) {
			a.Findings = append(a.Findings, triage.Finding{
				Signal: extract.Signal{TestName: text(), Message: text(), File: text(), StackTrace: text() + "\n" + text()},
				Places: slices.Repeat([]triage.Place{{Name: text()}}, 1+random.IntN(5)),
				Known:  []triage.Known{{Match: knownissues.Match{Rule: &knownissues.Rule{Name: text()}, Line: text()}}},
			})
			witness := trend.Witness{Run: providers.Run{Number: text()}}
			a.page = append(a.page, judged{
				Finding: a.Findings[len(a.Findings)-1], past: &history.Past{Notes: []history.Note{{Text: text()}}},
				verdict: trend.Verdict{Reason: text(), Runs: slices.Repeat([]trend.Witness{witness}, 4)},
			})
			a.Gaps, a.warnings = append(a.Gaps, providers.Gap{Message: text()}), append(a.warnings, text())
		}
		a.nameOf = func(providers.Run) string { return strings.Repeat("u", 150) }
		a.ruling = trend.Case{Own: trend.SummaryOf(a.Diagnosis)}.Rule()
		result := a.fit()
		if size := sizeOf(result); size > a.in.MaxBytes {
			t.Errorf("%s: %d bytes for a limit of %d", a.in.Format, size, a.in.MaxBytes)
		}
		if r, ok := result.(Report); ok && (len(r.Findings) == 0 || len(r.Findings) < r.TotalFindings && r.Next == nil) {
			t.Errorf("the answer leads nowhere: %+v", r)
		}
	}
}
