package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

const tableIssues store.Table = "issues" // id

// How many issues a history holds.
const (
	maxDurableIssues   = 100_000
	maxTransientIssues = 5_000
)

// How much of a pattern's past is listed, and how many of its resolved issues choose the order of tools.
const (
	maxRecentIssues = 5
	maxCauses       = 3
	maxToolOrders   = 10
)

// Issue is one diagnosis of a deployment's problem.
type Issue struct {
	// ID is given by AddIssue, and counts from 1.
	ID      int    `json:"id"`
	Pattern string `json:"pattern"`
	// Checkout tells apart the checkouts that issues are about. An issue without one counts for them all.
	Checkout   string         `json:"checkout,omitempty"`
	Resource   string         `json:"resource,omitempty"`
	RootCause  string         `json:"rootCause,omitempty"`
	Findings   []string       `json:"findings,omitempty"`
	ToolsUsed  []string       `json:"toolsUsed,omitempty"`
	ToolOrder  []string       `json:"toolOrder,omitempty"`
	Resolved   bool           `json:"resolved,omitempty"`
	RecordedAt providers.Time `json:"recordedAt"`
}

// Fingerprint is the same for every issue of one pattern on one resource.
func (i Issue) Fingerprint() string {
	sum := sha256.Sum256([]byte(strings.ToLower(i.Pattern + ":" + i.Resource)))
	return fmt.Sprintf("%x", sum[:8])
}

// Issues is what history knows of one pattern.
type Issues struct {
	// Recent has the newest first, and Count counts them all.
	Recent []Issue
	Count  int
	// Causes are the commonest among the resolved, and ToolOrder the commonest among the latest of those. Of equals,
	// the newer comes first.
	Causes    []Cause
	ToolOrder []string
	// Total and Resolved count the checkout's issues of every pattern.
	Total, Resolved int
	Warnings        []string
}

// Cause is a root cause as it was last worded. Letter case and spacing do not make another.
type Cause struct {
	Text  string
	Count int
}

// issueBacking takes the owner from its caller, since the identity that keeps runs apart can need a sign-in to a CI
// provider, which has no part in a deployment.
func (h *History) issueBacking(owner string) (b backing, limit int) {
	if h.shared != nil {
		return h.shared, maxTransientIssues
	}
	identity := func(context.Context) (string, error) { return owner, nil }
	return &disk{dir: h.dir, folder: string(tableIssues), identity: identity}, maxDurableIssues
}

// AddIssue stores an issue and returns its id. In a durable history, each owner has issues and ids of their own.
func (h *History) AddIssue(ctx context.Context, owner string, issue Issue) (int, error) {
	b, limit := h.issueBacking(owner)
	err := b.update(ctx, func(t tables) error {
		// Rows are counted because a damaged counter would give an id twice.
		issue.ID = 1
		for range t.Scan(tableIssues, "") {
			issue.ID++
		}
		if issue.ID > limit {
			return nil
		}
		return put(t, tableIssues, rowKey(fmt.Sprintf("%09d", issue.ID)), issue)
	})
	if err == nil && issue.ID > limit {
		err = fmt.Errorf("history is full at %d issues; start another, with a new HLX_DATA_DIR or, in replay, by restarting hlx", limit)
	}
	return issue.ID, err
}

// FindIssues sums up an owner's issues of one pattern in one checkout, in one transaction.
func (h *History) FindIssues(ctx context.Context, owner, checkout, pattern string) (Issues, error) {
	var found Issues
	var s search
	b, _ := h.issueBacking(owner)
	warnings, err := b.view(ctx, func(t scanner) error {
		s = search{tables: t}
		found = s.issuesOf(checkout, pattern)
		return nil
	})
	if found.Warnings = warnings; s.damaged > 0 {
		found.Warnings = append(found.Warnings, fmt.Sprintf("%d damaged issues were left out; record them again", s.damaged))
	}
	return found, err
}

func (s *search) issuesOf(checkout, pattern string) (found Issues) {
	var resolved []Issue
	var causes causeTally
	newer := func(a, b Issue) int { return b.ID - a.ID }
	for issue := range rows[Issue](s, tableIssues, "") {
		if issue.Checkout != "" && issue.Checkout != checkout {
			continue
		}
		if found.Total++; issue.Resolved {
			found.Resolved++
		}
		if issue.Pattern != pattern {
			continue
		}
		found.Count++
		found.Recent = keepBest(found.Recent, issue, maxRecentIssues, newer)
		if issue.Resolved {
			resolved = keepBest(resolved, issue, maxToolOrders, newer)
			causes.add(issue.RootCause)
		}
	}
	found.Causes, found.ToolOrder = causes.best, commonestOrder(resolved)
	return found
}

// causeTally holds the text of the leading causes alone, and a hash of each of the others.
type causeTally struct {
	counts map[[sha256.Size]byte]int
	best   []Cause
}

func causeKey(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// add must be given the causes from oldest to newest.
func (c *causeTally) add(text string) {
	key := causeKey(text)
	if key == "" {
		return
	}
	if c.counts == nil {
		c.counts = map[[sha256.Size]byte]int{}
	}
	sum := sha256.Sum256([]byte(key))
	c.counts[sum]++
	others := slices.DeleteFunc(c.best, func(other Cause) bool { return causeKey(other.Text) == key })
	c.best = keepBest(others, Cause{text, c.counts[sum]}, maxCauses, func(a, b Cause) int { return cmp.Compare(b.Count, a.Count) })
}

func commonestOrder(newestFirst []Issue) (best []string) {
	most := 0
	for _, issue := range newestFirst {
		count := 0
		for _, other := range newestFirst {
			if len(issue.ToolOrder) > 0 && slices.Equal(issue.ToolOrder, other.ToolOrder) {
				count++
			}
		}
		if count > most {
			best, most = issue.ToolOrder, count
		}
	}
	return best
}
