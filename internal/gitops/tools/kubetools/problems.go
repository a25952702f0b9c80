package kubetools

import (
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
)

const maxProblems = 10

// Unread is what the graph behind an answer lacks.
type Unread struct {
	// Problems holds the first few, and ProblemCount counts them all.
	Problems     []kube.Problem `json:"problems"`
	ProblemCount int            `json:"problem_count"`
}

func unreadOf(problems []kube.Problem) Unread {
	listed := append([]kube.Problem{}, problems[:min(len(problems), maxProblems)]...)
	for i, problem := range listed {
		listed[i].Message, listed[i].Rendering = shown(problem.Message), shown(problem.Rendering)
	}
	return Unread{Problems: listed, ProblemCount: len(problems)}
}

// note ends a result.
func (u Unread) note() string {
	if u.ProblemCount == 0 {
		return ""
	}
	note := " Incomplete: " + text.Count(u.ProblemCount, "problem") + " in reading or rendering the repository"
	if file := u.Problems[0].File; file != "" {
		note += ", starting with " + shown(file)
	}
	if u.ProblemCount > len(u.Problems) {
		return note + "; check_manifests with checks yaml and helm lists them all."
	}
	return note + "; see problems."
}
