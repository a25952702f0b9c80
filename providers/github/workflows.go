package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// maxWorkflowsShown bounds the list in a refusal.
const maxWorkflowsShown = 50

// Workflow is a workflow file. On Gitea it has no ID.
type Workflow struct {
	ID   int64  `json:"id,omitempty"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// UnmarshalJSON passes over an id that is no number, since Gitea repeats the file's name there.
func (w *Workflow) UnmarshalJSON(data []byte) error {
	var row struct {
		ID         json.RawMessage
		Name, Path string
	}
	err := json.Unmarshal(data, &row)
	id, _ := strconv.ParseInt(string(row.ID), 10, 64)
	*w = Workflow{ID: id, Name: row.Name, Path: row.Path}
	return err
}

// File is the last part of its path.
func (w Workflow) File() string { return path.Base(w.Path) }

// key is the WorkflowKey of its runs.
func (w Workflow) key() string { return Run{WorkflowID: w.ID, Path: w.Path}.WorkflowKey() }

// Workflows are some or all of a repository's.
type Workflows []Workflow

// ReadWorkflows lists a repository's workflows.
func ReadWorkflows(ctx context.Context, source providers.Source, repo Repo) (Workflows, error) {
	var all Workflows
	for page, err := range providers.Pages[struct{ Workflows Workflows }](ctx, source, repo.WorkflowsRef()) {
		if err != nil {
			return nil, err
		}
		all = append(all, page.Workflows...)
	}
	return all, nil
}

// WorkflowsFor returns what NameOf needs for some runs, which is nothing if their records name their workflows. A
// provider's failure is no error, since a workflow's file names it too.
func WorkflowsFor(ctx context.Context, source providers.Source, repo Repo, runs ...Run) (Workflows, error) {
	if !slices.ContainsFunc(runs, Run.HidesWorkflowName) {
		return nil, nil
	}
	workflows, err := ReadWorkflows(ctx, source, repo)
	return workflows, providers.Optional(err)
}

// HidesWorkflowName reports that Name may not be the workflow's. run-name: sets both Name and the title, and a run that
// no commit started is titled after its workflow, so the record cannot tell the two apart.
func (r Run) HidesWorkflowName() bool { return r.Name == "" || r.Name == r.DisplayTitle }

// NameOf returns the name of a run's workflow, or its file if that is not known.
func (ws Workflows) NameOf(run Run) string {
	if !run.HidesWorkflowName() {
		return run.Name
	}
	if i := ws.indexOf(run); i >= 0 {
		return ws[i].Name
	}
	file := run.WorkflowFile()
	if stem := strings.TrimSuffix(file, path.Ext(file)); strings.EqualFold(stem, strings.ReplaceAll(run.Name, " ", "-")) {
		return run.Name
	}
	return cmp.Or(file, run.Name)
}

func (ws Workflows) indexOf(run Run) int {
	key := run.WorkflowKey()
	return slices.IndexFunc(ws, func(w Workflow) bool { return w.key() == key })
}

// selectedBy returns those that a query's Workflow names. Two can share a name.
func (ws Workflows) selectedBy(q Query) Workflows {
	return slices.DeleteFunc(slices.Clone(ws), func(w Workflow) bool {
		return !strings.EqualFold(q.Workflow, w.Name) && !strings.EqualFold(q.Workflow, w.File()) && q.Workflow != w.key()
	})
}

// UnknownWorkflowError refuses a query for a workflow that the repository does not have. It wraps a not_found.
type UnknownWorkflowError struct{ failure *providers.Error }

func (e UnknownWorkflowError) Error() string { return e.failure.Message }

func (e UnknownWorkflowError) Unwrap() error { return e.failure }

func (ws Workflows) refuse(q Query) error {
	var names []string
	for _, w := range ws[:min(len(ws), maxWorkflowsShown)] {
		names = append(names, fmt.Sprintf("%.80q (%.80q)", w.Name, w.File()))
	}
	if more := len(ws) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return UnknownWorkflowError{q.Repo.WorkflowsRef().Errorf(providers.NotFound, "%s has no workflow %.80q; it has %s",
		q.Repo, q.Workflow, cmp.Or(strings.Join(names, ", "), "none"))}
}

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
