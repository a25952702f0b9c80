package infra

import (
	"fmt"

	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// Page is the parameter with which a long answer is continued.
type Page struct {
	Offset int `json:"offset" min:"0" doc:"Results to skip, as given by next"`
}

// Paging says how much of a list an answer holds.
type Paging struct {
	Total int           `json:"total"`
	Next  *tools.Action `json:"next,omitempty"`
}

// page returns a part of a list, and the call that continues it, which is in with another offset.
func page[T any](all []T, offset, size int, tool string, in any) ([]T, Paging) {
	listed, paging := firstOf(all[min(offset, len(all)):], size), Paging{Total: len(all)}
	if len(listed) < len(all)-offset {
		paging.Next = tools.ActionFor(tool, in)
		paging.Next.Arguments.Set("offset", offset+len(listed))
	}
	return listed, paging
}

// firstOf returns a copy of the start of a list, and never nil.
func firstOf[T any](all []T, size int) []T { return append([]T{}, text.First(all, size)...) }

func (p Paging) note(listed int) string {
	switch {
	case listed == p.Total:
		return ""
	case p.Next != nil:
		return fmt.Sprintf(" Showing %d; next continues.", listed)
	}
	return fmt.Sprintf(" Showing the last %d.", listed)
}

const maxProblems = 10

// Unread is what the graph behind an answer lacks.
type Unread struct {
	// Problems holds the first few, and ProblemCount counts them all.
	Problems     []kube.Problem `json:"problems"`
	ProblemCount int            `json:"problem_count"`
}

func unreadOf(problems []kube.Problem) Unread {
	listed := firstOf(problems, maxProblems)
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
