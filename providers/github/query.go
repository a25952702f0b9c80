package github

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const maxFilterBytes = 1024

var (
	unfinished  = []string{"queued", "in_progress", "waiting", "requested", "pending"}
	conclusions = []string{Success, Failure, Cancelled, Skipped, TimedOut, "neutral", "action_required", "stale", StartupFailure}

	wholeSHA = text.LazyRegexp(`^([0-9a-f]{40}|[0-9a-f]{64})?$`)
	// routable is a workflow's id or file, which the provider can select by. It cannot by name.
	routable = text.LazyRegexp(`^([1-9]\d{0,17}|[^/]+\.ya?ml)$`)
)

// Query selects runs of one repository. Its methods other than Normalize expect a normalized query.
type Query struct {
	SchemaVersion int  `json:"schemaVersion,omitempty"`
	Repo          Repo `json:"repo"`
	// Workflow is an id, a file such as ci.yml, or a name in any letter case.
	Workflow string `json:"workflow,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Event    string `json:"event,omitempty"`
	// Status is a status or a conclusion.
	Status  string `json:"status,omitempty"`
	Actor   string `json:"actor,omitempty"`
	HeadSHA string `json:"headSha,omitempty"`
	// MinTime and MaxTime are inclusive, and bound the time at which a run was created.
	MinTime providers.Time `json:"minTime,omitzero"`
	MaxTime providers.Time `json:"maxTime,omitzero"`
	// Last is a window such as "24h" or "7d" that counts back from MaxTime, or from the capture time.
	Last string `json:"last,omitempty"`

	// resolved are the workflows that have the name in Workflow, once Resolve has looked.
	resolved *Workflows
}

// Normalize gives each value its one spelling, and reports every rule that is broken.
func (q Query) Normalize() (Query, error) {
	if q.Repo == (Repo{}) {
		return Query{}, errors.New("repo is missing; give it as owner/name")
	}
	_, badRepo := ParseRepo(q.Repo.String())
	if err := errors.Join(badRepo, q.trim()); err != nil {
		return Query{}, err
	}
	q.SchemaVersion = cmp.Or(q.SchemaVersion, 1)
	q.Workflow, q.Branch = strings.TrimPrefix(q.Workflow, ".github/workflows/"), strings.TrimPrefix(q.Branch, "refs/heads/")
	q.Event, q.Status, q.HeadSHA = strings.ToLower(q.Event), strings.ToLower(q.Status), strings.ToLower(q.HeadSHA)
	q.Last = strings.ToLower(strings.ReplaceAll(q.Last, " ", ""))
	// Times in JSON have seven decimals.
	const tick = 100 * time.Nanosecond
	q.MinTime.Time, q.MaxTime.Time = q.MinTime.UTC().Truncate(tick), q.MaxTime.UTC().Truncate(tick)
	if err := q.check(); err != nil {
		return Query{}, err
	}
	return q, nil
}

func (q *Query) trim() error {
	for _, text := range []*string{&q.Workflow, &q.Branch, &q.Event, &q.Status, &q.Actor, &q.HeadSHA, &q.Last} {
		if *text = strings.TrimSpace(*text); len(*text) > maxFilterBytes || strings.ContainsFunc(*text, unicode.IsControl) {
			return fmt.Errorf("%.80q cannot be a filter: one has at most %d bytes and no control characters", *text, maxFilterBytes)
		}
	}
	return nil
}

func (q Query) check() error {
	var problems []error
	refuse := func(broken bool, format string, args ...any) {
		if broken {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	statuses := slices.Concat([]string{Completed}, unfinished, conclusions)
	refuse(q.SchemaVersion != 1, "schemaVersion is %d, and this hlx reads only 1", q.SchemaVersion)
	refuse(q.Status != "" && !slices.Contains(statuses, q.Status), "status cannot be %.80q; use one of %s", q.Status, strings.Join(statuses, ", "))
	refuse(!wholeSHA().MatchString(q.HeadSHA), "headSha is %.80q; GitHub finds runs only by the whole hash", q.HeadSHA)
	refuse(!q.MaxTime.IsZero() && q.MinTime.After(q.MaxTime.Time), "minTime %s is after maxTime %s", q.MinTime, q.MaxTime)
	refuse(q.Last != "" && !q.MinTime.IsZero(), "last and minTime exclude each other; give one")
	_, err := providers.ParseWindow(q.Last)
	refuse(q.Last != "" && err != nil, "%w", err)
	return errors.Join(problems...)
}

// Hash identifies the query: 32 hex digits, alike for any letter case of its repository.
func (q Query) Hash() string {
	q.Repo = q.Repo.Folded()
	return fmt.Sprintf("%.16x", sha256.Sum256(q.Encode()))
}

// Encode returns the query as one line of JSON.
func (q Query) Encode() []byte {
	data, _ := json.Marshal(q) // No field can fail to encode.
	return data
}

// Effective fixes the time range, which the query leaves to the moment of asking.
func (q Query) Effective(capturedAt time.Time) Query {
	// A snapshot keeps milliseconds, and must give the same range.
	q.MaxTime.Time = cmp.Or(q.MaxTime.Time, capturedAt.UTC().Truncate(time.Millisecond))
	if window, err := providers.ParseWindow(q.Last); err == nil {
		q.MinTime.Time, q.Last = q.MaxTime.Add(-window), ""
	}
	return q
}

// Matches reports whether a run meets every filter of an effective query. See Resolve for a workflow's name.
func (q Query) Matches(run Run) bool {
	return q.matchesFixed(run) && (q.Status == "" || q.Status == run.Status || q.Status == run.Conclusion)
}

// matchesFixed tests what a re-run cannot change.
func (q Query) matchesFixed(run Run) bool {
	return q.matchesWorkflow(run) && unsetOr(q.Branch, run.HeadBranch) && unsetOr(q.Event, run.Event) && unsetOr(q.HeadSHA, run.HeadSHA) &&
		// Old records name no actor.
		(q.Actor == "" || run.Actor.Login == "" || strings.EqualFold(q.Actor, run.Actor.Login) || strings.EqualFold(q.Actor, run.TriggeringActor.Login)) &&
		q.matchesTime(run)
}

// matchesTime lets in a run that is waiting on Gitea, which has no time yet.
func (q Query) matchesTime(run Run) bool {
	if run.datedByStart && run.CreatedAt.IsZero() {
		return true
	}
	return !run.CreatedAt.Before(q.MinTime.Time) && (q.MaxTime.IsZero() || !run.CreatedAt.After(q.MaxTime.Time))
}

func (q Query) matchesWorkflow(run Run) bool {
	switch {
	case q.Workflow == "":
		return true
	case q.resolved != nil:
		return q.resolved.indexOf(run) >= 0
	case q.NamesWorkflow():
		return strings.EqualFold(q.Workflow, run.Name)
	}
	return q.Workflow == strconv.FormatInt(run.WorkflowID, 10) || strings.EqualFold(q.Workflow, run.WorkflowFile())
}

func unsetOr(filter, value string) bool { return filter == "" || filter == value }
