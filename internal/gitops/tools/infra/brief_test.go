package infra

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
)

func TestABriefKeepsItsBudgetItsEssentialsAndItsWord(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func(mark string) string {
		return mark + strings.Repeat("語", random.IntN(1+random.IntN(1+random.IntN(1500)))) + "."
	}
	list := func(mark string) (items []string) {
		for range random.IntN(1 + random.IntN(40)) {
			items = append(items, text(mark))
		}
		return items
	}
	for i := range testenv.Size(300, 80) {
		verbosity, budget := []string{"compact", "normal", "detailed"}[i%3], []int{500, 1500, 5000}[i%3]
		in := briefInput{
			Question: text("problem?"), LikelyCause: text("cause?"), AskCopilot: text("request?"), DetectedPattern: text("p"), RecommendedNextStep: text("n"),
			Findings: list("f"), AffectedFiles: list("a"), RelevantResources: list("r"), ChecksPerformed: list("c"), MissingEvidence: list("m"),
			PastCauses: list("h"), Verbosity: verbosity,
		}
		answer, err := prepareBrief(t.Context(), &tools.Env{}, in)
		if err != nil || length(answer.Result) > budget {
			t.Fatalf("%d characters for %d: %v", length(answer.Result), budget, err)
		}
		lacks := func(want string) bool { return !strings.Contains(answer.Result, want) }
		essentials := []string{in.Question, in.LikelyCause, in.AskCopilot}
		if slices.ContainsFunc([]string{"problem?", "cause?", "request?"}, lacks) ||
			length(strings.Join(essentials, "")) < budget-200 && slices.ContainsFunc(essentials, lacks) {
			t.Fatalf("an essential part is lost:\n%s", answer.Result)
		}
		all := slices.Concat(essentials, in.Findings, in.AffectedFiles, in.RelevantResources, in.ChecksPerformed, in.MissingEvidence, in.PastCauses,
			[]string{in.DetectedPattern, in.RecommendedNextStep})
		if slices.ContainsFunc(all, lacks) && (lacks("_Left out: ") || len(answer.Data.Omitted) == 0) {
			t.Fatalf("a cut is not told:\n%s", answer.Result)
		}
	}
}
