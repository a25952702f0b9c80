package infra

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// The most characters in one text of an issue, and in all of them.
const (
	maxIssueText  = 2000
	maxIssueChars = 20_000
)

type recordInput struct {
	patternInput
	Resource  string   `json:"resource" doc:"The object at fault, such as Deployment/web"`
	RootCause string   `json:"root_cause" doc:"What was wrong; up to 2000 characters"`
	Findings  []string `json:"findings" doc:"What the checks showed"`
	ToolsUsed []string `json:"tools_used" doc:"The tools that helped"`
	ToolOrder []string `json:"tool_order" doc:"The tools in the order of their calls"`
	Resolved  bool     `json:"resolved" default:"false" doc:"The cause is confirmed or fixed"`
}

type recorded struct {
	IssueID     int              `json:"issue_id"`
	Pattern     playbook.Pattern `json:"pattern"`
	Fingerprint string           `json:"fingerprint"`
}

// ownerOf keeps apart what history keeps apart for runs: a server's callers, and text that kept its secret shapes.
func ownerOf(env *tools.Env) string {
	return fmt.Sprintf("%q %t", env.Caller.Partition, env.KeepSecretShapes)
}

// checkoutOf names the checkout that an issue is about. It is never empty, which would mean all of them.
func checkoutOf(env *tools.Env) string {
	if env.Checkout.Path == "" {
		return "none"
	}
	return cmp.Or(env.Checkout.Location, env.Checkout.Path)
}

func recordIssue(ctx context.Context, env *tools.Env, in recordInput) (answer Answer[recorded], err error) {
	pattern, err := playbook.Parse(in.Pattern)
	if err != nil {
		return answer, err
	}
	take := newIntake(env, maxIssueText, maxIssueChars)
	issue := history.Issue{
		Pattern: string(pattern), Checkout: checkoutOf(env),
		Resource: take.trimmed("resource", in.Resource), RootCause: take.trimmed("root_cause", in.RootCause),
		Findings: take.list("findings", in.Findings), ToolsUsed: take.list("tools_used", in.ToolsUsed), ToolOrder: take.list("tool_order", in.ToolOrder),
		Resolved: in.Resolved, RecordedAt: providers.Time{Time: env.Clock().UTC()},
	}
	if take.err != nil {
		return answer, take.err
	}
	id, err := env.History.AddIssue(ctx, ownerOf(env), issue)
	if err != nil {
		return answer, err
	}
	return Answered(fmt.Sprintf("Recorded issue %d under %s.", id, pattern), nil, recorded{id, pattern, issue.Fingerprint()}), nil
}

type pastIssues struct {
	Pattern playbook.Pattern `json:"pattern"`
	// PastIssues are the newest of IssueCount.
	PastIssues    []pastIssue   `json:"past_issues"`
	IssueCount    int           `json:"issue_count"`
	CommonCauses  []commonCause `json:"common_causes"`
	BestToolOrder []string      `json:"best_tool_order"`
	GlobalStats   issueStats    `json:"global_stats"`
	Warnings      []string      `json:"warnings,omitempty"`
}

type pastIssue struct {
	ID          int            `json:"id"`
	RootCause   string         `json:"root_cause"`
	Resolved    bool           `json:"resolved"`
	Resource    string         `json:"resource"`
	Fingerprint string         `json:"fingerprint"`
	Findings    []string       `json:"findings"`
	ToolsUsed   []string       `json:"tools_used"`
	RecordedAt  providers.Time `json:"recorded_at"`
	// CheckoutUnknown marks an issue from before issues were kept by checkout, which may be about another.
	CheckoutUnknown bool `json:"checkout_unknown,omitempty"`
}

type commonCause struct {
	RootCause string `json:"root_cause"`
	Count     int    `json:"count"`
}

type issueStats struct {
	TotalIssues int `json:"total_issues"`
	Resolved    int `json:"resolved"`
	Unresolved  int `json:"unresolved"`
}

func queryHistory(ctx context.Context, env *tools.Env, in patternInput) (answer Answer[pastIssues], err error) {
	pattern, err := playbook.Parse(in.Pattern)
	if err != nil {
		return answer, err
	}
	found, err := env.History.FindIssues(ctx, ownerOf(env), checkoutOf(env), string(pattern))
	if err != nil {
		return answer, err
	}
	// What is stored may have been masked by older rules.
	take := newIntake(env, math.MaxInt32, math.MaxInt32)
	data := pastIssues{
		Pattern: pattern, PastIssues: []pastIssue{}, IssueCount: found.Count, CommonCauses: []commonCause{},
		BestToolOrder: take.list("tool_order", found.ToolOrder),
		GlobalStats:   issueStats{found.Total, found.Resolved, found.Total - found.Resolved}, Warnings: found.Warnings,
	}
	for _, issue := range found.Recent {
		data.PastIssues = append(data.PastIssues, shownIssue(take, issue))
	}
	for _, cause := range found.Causes {
		data.CommonCauses = append(data.CommonCauses, commonCause{take.text("root_cause", cause.Text), cause.Count})
	}
	return Answered(data.summary(), nil, data), take.err
}

func shownIssue(take *intake, issue history.Issue) pastIssue {
	issue.Resource = take.text("resource", issue.Resource)
	return pastIssue{
		ID: issue.ID, RootCause: take.text("root_cause", issue.RootCause), Resolved: issue.Resolved,
		Resource: issue.Resource, Fingerprint: issue.Fingerprint(),
		Findings: take.list("findings", issue.Findings), ToolsUsed: take.list("tools_used", issue.ToolsUsed),
		RecordedAt: issue.RecordedAt, CheckoutUnknown: issue.Checkout == "",
	}
}

func (p pastIssues) summary() string {
	said := fmt.Sprintf("History has %s under %s", text.Count(p.IssueCount, "issue"), p.Pattern)
	if p.IssueCount > len(p.PastIssues) {
		said += fmt.Sprintf(", of which the newest %d are listed", len(p.PastIssues))
	}
	if len(p.CommonCauses) > 0 {
		said += fmt.Sprintf("; the commonest cause is %q", shortened(text.OneLine(p.CommonCauses[0].RootCause), 160))
	}
	if len(p.Warnings) > 0 {
		said += "; it is damaged, as warnings says"
	}
	return said + "."
}
