// Package githublive is the origin for GitHub Actions and Gitea's, and finds their tokens.
package githublive

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/live"
)

// Origin is the origin for GitHub Actions, and for Gitea's.
type Origin struct {
	*live.Client
	site github.Site
}

// Service describes GitHub.
var Service = live.Service{
	Name: github.Provider, Title: "GitHub", Provider: github.Provider, Resources: github.Classes(),
	URLVariable: github.URLVariable, PublicURL: github.PublicURL,
	TokenVariables: []string{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN"},
	TokenHeader:    "X-GitHub-Token",
	Forwarded:      forwarded,
	Scheme:         live.SchemeBearer, Advice: "Run `gh auth login`, or set GITHUB_TOKEN to a token that can read Actions.",
	Header: http.Header{"Accept": {"application/vnd.github+json"}, "X-Github-Api-Version": {"2022-11-28"}},
	Trusts: trusts, Subject: subject, AnonymousHint: anonymousHint, Reinterpret: explainStatus,
	// A call that sat out a secondary limit would outlast most MCP clients.
	Patience: secondaryPause / 2,
}

// New returns the origin. It makes no request and reads no credential.
func New(options live.Options) (*Origin, error) {
	c, err := live.NewClient(Service, options)
	if err != nil {
		return nil, err
	}
	return &Origin{Client: c, site: github.Site{BaseURL: c.Base.String()}}, nil
}

// Fetch implements providers.Origin.
func (g *Origin) Fetch(ctx context.Context, req providers.Request) (*providers.Response, error) {
	ref := req.Ref
	if _, err := github.ParseRepo(github.RepoOf(ref.Resource).String()); err != nil {
		return nil, err
	}
	switch ref.Class {
	case github.ClassRun:
		return fetchRecord[github.Run](ctx, g, req, "actions", "runs", ref.RunID)
	case github.ClassAttempt:
		return fetchRecord[github.Run](ctx, g, req, "actions", "runs", ref.RunID, "attempts", ref.Attempt)
	case github.ClassJob:
		return g.fetchJob(ctx, req)
	case github.ClassJobs:
		// The default, latest, has at times listed only the jobs that were re-run.
		return g.fetchPage(ctx, req, "jobs", url.Values{"filter": {"all"}}, "actions", "runs", ref.RunID, "jobs")
	case github.ClassArtifacts:
		return g.fetchPage(ctx, req, "artifacts", url.Values{}, "actions", "runs", ref.RunID, "artifacts")
	case github.ClassAnnotations:
		return g.fetchPage(ctx, req, "", url.Values{}, "check-runs", ref.Job, "annotations")
	case github.ClassWorkflows:
		return g.fetchPage(ctx, req, "workflows", url.Values{}, "actions", "workflows")
	case github.ClassPull:
		_, response, err := g.Revalidate(ctx, g.api(ref, nil, "pulls", ref.Query), req.Stale, live.ObjectWith("head"))
		return response, err
	case github.ClassComparison:
		base, head, _ := strings.Cut(ref.Query, "...")
		return g.fetchCommits(ctx, ref, "compare", "commits", base, head)
	case github.ClassCommit:
		return g.fetchCommits(ctx, ref, "commits", "sha", ref.Query)
	case github.ClassRunList:
		return g.fetchRuns(ctx, req)
	case github.ClassJobLog:
		return g.FetchLog(ctx, g.api(ref, nil, "actions", "jobs", ref.Job, "logs"))
	case github.ClassArtifact:
		return g.fetchArtifact(ctx, ref)
	}
	return nil, fmt.Errorf("%s is not a resource of GitHub", ref.Key())
}

// api returns the call for a route of the repository. One that was renamed redirects.
func (g *Origin) api(ref providers.Ref, query url.Values, route ...any) live.Call {
	address := g.Address(query, append([]any{"repos", ref.RepoOwner, ref.Repo}, route...)...)
	return live.Call{Ref: ref, URL: strings.TrimSuffix(address, "?")}
}

func fetchRecord[T interface{ Epoch() string }](ctx context.Context, g *Origin, req providers.Request, route ...any) (*providers.Response, error) {
	record := live.Object[T]{Marks: []string{"id"}}
	_, response, err := g.Revalidate(ctx, g.api(req.Ref, nil, route...), req.Stale, &record)
	if err != nil {
		return nil, err
	}
	response.Epoch = record.Value.Epoch()
	response.Provisional = response.Epoch == ""
	return response, nil
}

func (g *Origin) fetchJob(ctx context.Context, req providers.Request) (*providers.Response, error) {
	response, err := fetchRecord[github.Job](ctx, g, req, "actions", "jobs", req.Ref.Job)
	if err == nil && g.site.IsGitea() {
		// Gitea runs a job again under the same id, so the record that vouches for its log is never final.
		response.Provisional = true
	}
	return response, err
}

// fetchCommits gets what a route says of some commits, in an object that has the field mark. Their patches are left out:
// those are source code, which someone who shares CI evidence does not expect to share.
func (g *Origin) fetchCommits(ctx context.Context, ref providers.Ref, route, mark string, commits ...string) (*providers.Response, error) {
	if err := providers.CheckCommits(ref, commits...); err != nil {
		return nil, err
	}
	document, err := g.GetJSON(ctx, g.api(ref, nil, route, ref.Query), live.ObjectWith(mark))
	if err != nil {
		return nil, err
	}
	return document.Emptied("patch").Response(), nil
}

func (g *Origin) fetchRuns(ctx context.Context, req providers.Request) (*providers.Response, error) {
	query, err := url.ParseQuery(req.Ref.Query)
	if err != nil {
		return nil, fmt.Errorf("%s holds no filter: %w", req.Ref.Key(), err)
	}
	route := []any{"actions", "runs"}
	if workflow := query.Get(github.WorkflowFilter); workflow != "" {
		if err := live.CheckSegments(req.Ref, workflow); err != nil {
			return nil, err
		}
		route = []any{"actions", "workflows", workflow, "runs"}
	}
	query.Del(github.WorkflowFilter)
	return g.fetchPage(ctx, req, "workflow_runs", query, route...)
}

// trusts allows only the API's own routes, since Enterprise Server keeps its storage on the same host.
func trusts(base *url.URL, _ providers.Ref, hop *url.URL) bool {
	route, under := strings.CutPrefix(path.Clean(hop.Path), base.Path)
	return under && live.OriginOf(hop) == live.OriginOf(base) && (strings.HasPrefix(route, "/repos/") || strings.HasPrefix(route, "/repositories/"))
}

// subject reads as "acme/web jobs/7/log".
func subject(ref providers.Ref) string {
	what := strings.Join(ref.Key().Segments()[3:], "/")
	if ref.Class == github.ClassRunList {
		query, _ := url.ParseQuery(ref.Query)
		what = strings.TrimSpace(query.Get(github.WorkflowFilter) + " runs")
	}
	return github.RepoOf(ref.Resource).String() + " " + what
}

func anonymousHint(ref providers.Ref) string {
	if ref.Class == github.ClassJobLog || ref.Class == github.ClassArtifact {
		return "Logs and artifacts need a token, even in a public repository; admin rights are not needed."
	}
	return "A private repository is hidden without a token."
}
