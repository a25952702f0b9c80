// Package helixlive is the origin for Helix, and finds and stores its token.
package helixlive

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/live"
)

const (
	apiVersion = "2019-06-17"
	// jobCount stands in for paging, which Helix lacks.
	jobCount = "100000"
	noJob    = "00000000-0000-0000-0000-000000000000"
)

// Origin is the origin for Helix.
type Origin struct{ *live.Client }

// Service describes Helix.
var Service = live.Service{
	Name: helix.Provider, Title: "Helix", Provider: "azdo", Resources: helix.Classes(),
	URLVariable: helix.URLVariable, PublicURL: helix.PublicURL,
	TokenVariables: []string{"HELIX_ACCESS_TOKEN"}, TokenHeader: "X-Helix-Token",
	Scheme: live.SchemeToken, Advice: "Run `hlx login`, or set HELIX_ACCESS_TOKEN.",
	Trusts: func(base *url.URL, _ providers.Ref, hop *url.URL) bool {
		return live.OriginOf(hop) == live.OriginOf(base)
	},
	Subject:       func(ref providers.Ref) string { return strings.Join(ref.Key().Segments()[1:], "/") },
	AnonymousHint: func(providers.Ref) string { return "A private job is hidden without a token (HELIX_ACCESS_TOKEN)." },
}

// New returns the origin. It makes no request and reads no credential.
func New(options live.Options) (*Origin, error) {
	c, err := live.NewClient(Service, options)
	if err != nil {
		return nil, err
	}
	return &Origin{c}, nil
}

// Probe tries the credential on a job that cannot exist. It returns access_denied if Helix answers 401, another
// error if Helix gives no answer, and otherwise nil.
func (h *Origin) Probe(ctx context.Context) error {
	ref := helix.ClassWorkItems.Of(providers.Resource{JobID: noJob})
	answer, err := h.Get(ctx, h.jobAPI(ref, "workitems"))
	if err == nil {
		return answer.Close()
	}
	if status := live.StatusOf(err); status == 0 || status == http.StatusUnauthorized {
		return err
	}
	return nil
}

// Fetch implements providers.Origin.
func (h *Origin) Fetch(ctx context.Context, req providers.Request) (*providers.Response, error) {
	ref := req.Ref
	if err := live.CheckSegments(ref, ref.Key().Segments()...); err != nil {
		return nil, err
	}
	switch ref.Class {
	case helix.ClassJob:
		return h.fetchJob(ctx, ref)
	case helix.ClassWorkItems:
		return h.FetchJSON(ctx, h.jobAPI(ref, "workitems"), new([]struct{}))
	case helix.ClassWorkItem:
		return h.FetchJSON(ctx, h.itemAPI(ref), live.ObjectWith("Name", "Id", "State", "ExitCode", "Files"))
	case helix.ClassConsole:
		return h.FetchLog(ctx, h.itemAPI(ref, "console"))
	case helix.ClassFiles:
		return h.FetchJSON(ctx, h.itemAPI(ref, "files"), new([]struct{}))
	case helix.ClassFile:
		return h.fetchFile(ctx, ref)
	case helix.ClassLink:
		return h.fetchLink(ctx, ref)
	case helix.ClassBuildJobs:
		query := url.Values{"Source": {ref.Query}, "Properties[BuildId]": {strconv.FormatInt(ref.BuildID, 10)}, "count": {jobCount}}
		return h.FetchJSON(ctx, h.api(ref, query, "jobs"), new([]struct{}))
	}
	return nil, fmt.Errorf("%s is not a resource of Helix", ref.Key())
}

func (h *Origin) api(ref providers.Ref, query url.Values, route ...any) live.Call {
	return live.Call{Ref: ref, URL: h.Address(live.WithVersion(query, apiVersion), append([]any{"api"}, route...)...)}
}

func (h *Origin) jobAPI(ref providers.Ref, route ...any) live.Call {
	return h.api(ref, nil, append([]any{"jobs", ref.JobID}, route...)...)
}

func (h *Origin) itemAPI(ref providers.Ref, route ...any) live.Call {
	return h.jobAPI(ref, append([]any{"workitems", ref.WorkItem}, route...)...)
}

func (h *Origin) fetchJob(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	job := live.Object[struct{ Finished string }]{Marks: []string{"Name", "QueueId", "Created", "Finished"}}
	response, err := h.FetchJSON(ctx, h.jobAPI(ref, "details"), &job)
	if err != nil {
		return nil, err
	}
	response.Epoch, response.Provisional = job.Value.Finished, job.Value.Finished == ""
	return response, nil
}
