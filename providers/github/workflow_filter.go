package github

import (
	"context"
	"strings"

	"github.com/hlx/hlx/providers"
)

// NamesWorkflow reports whether Workflow is a name, which only the repository's list of workflows can place.
func (q Query) NamesWorkflow() bool { return q.Workflow != "" && !routable().MatchString(q.Workflow) }

// Resolve looks up the query's workflow, if it is a name, so that Matches goes by the workflows of that name and not by
// what each run is called. A name that none has is an UnknownWorkflowError.
func (q Query) Resolve(ctx context.Context, source providers.Source) (Query, error) {
	if !q.NamesWorkflow() || q.resolved != nil {
		return q, nil
	}
	all, err := ReadWorkflows(ctx, source, q.Repo)
	if err != nil {
		return q, err
	}
	named := all.selectedBy(q)
	if len(named) == 0 {
		return q, all.refuse(q)
	}
	q.resolved = &named
	return q, nil
}

// Resolved returns the workflows that Resolve found.
func (q Query) Resolved() Workflows {
	if q.resolved == nil {
		return nil
	}
	return *q.resolved
}

// route returns the id or file under which GitHub lists just the query's runs, or "" if there is none.
func (q Query) route() string {
	switch named := q.Resolved(); {
	case len(named) == 1 && named[0].ID != 0:
		return named[0].key()
	case q.NamesWorkflow():
		return ""
	}
	return q.Workflow
}

// matcher applies a query to runs, newest first. In a snapshot that lacks the list of workflows, it learns from the
// runs which workflows have the query's name, and gives the miss where they leave that in doubt.
type matcher struct {
	query Query
	// miss is why the name was not resolved, if it was not.
	miss error
	name string
	// named and passedOver are by WorkflowKey.
	named, passedOver map[string]bool
	sawHiddenName     bool
}

func newMatcher(ctx context.Context, source providers.Source, q Query) (*matcher, error) {
	q, err := q.Resolve(ctx, source)
	if !providers.IsKind(err, providers.NotInSnapshot) {
		return &matcher{query: q}, err
	}
	m := &matcher{query: q, miss: err, name: q.Workflow, named: map[string]bool{}, passedOver: map[string]bool{}}
	m.query.Workflow = ""
	return m, nil
}

func (m *matcher) matches(run Run) (bool, error) {
	if m.miss == nil {
		return m.query.Matches(run), nil
	}
	key := run.WorkflowKey()
	if strings.EqualFold(run.Name, m.name) {
		m.named[key] = true
	}
	switch {
	case !m.named[key]:
		m.passedOver[key] = m.passedOver[key] || m.query.Matches(run)
		m.sawHiddenName = m.sawHiddenName || run.HidesWorkflowName()
		return false, nil
	case m.passedOver[key]:
		return false, m.miss
	}
	return m.query.Matches(run), nil
}

// finish gives the miss if no run had the name, and the workflow of some run may have.
func (m *matcher) finish() error {
	if len(m.named) == 0 && m.sawHiddenName {
		return m.miss
	}
	return nil
}
