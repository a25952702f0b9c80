// Package azdolive is the origin for Azure DevOps, and finds its token.
package azdolive

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

// Origin is the origin for Azure DevOps.
type Origin struct{ *live.Client }

// Service describes Azure DevOps.
var Service = live.Service{
	Name: azdo.Provider, Title: "Azure DevOps", Provider: azdo.Provider, Resources: azdo.Classes(),
	URLVariable: azdo.URLVariable, PublicURL: azdo.PublicURL,
	TokenVariables: []string{"AZDO_TOKEN", "SYSTEM_ACCESSTOKEN", "AZURE_DEVOPS_EXT_PAT"}, TokenHeader: "X-Azdo-Token",
	Forwarded: func(func(string) string) []string { return []string{"AZDO_TOKEN", "SYSTEM_ACCESSTOKEN"} },
	Scheme:    live.SchemeBasic,
	Advice:    "Run `az login`, or set AZDO_TOKEN to a personal access token with the Build (read) and Test (read) scopes.",
	// This asks for a 401 in place of a redirect to the sign-in page.
	Header: http.Header{"X-TFS-FedAuthRedirect": {"Suppress"}},
	Trusts: trusts, Subject: subject, AnonymousHint: anonymousHint,
}

// New returns the origin. It makes no request and reads no credential.
func New(options live.Options) (*Origin, error) {
	c, err := live.NewClient(Service, options)
	if err != nil {
		return nil, err
	}
	c.Versions = new(serverVersions)
	return &Origin{c}, nil
}

// Fetch implements providers.Origin.
func (a *Origin) Fetch(ctx context.Context, req providers.Request) (*providers.Response, error) {
	ref := req.Ref
	if err := live.CheckSegments(ref, ref.Org, ref.Project); err != nil {
		return nil, err
	}
	switch ref.Class {
	case azdo.ClassBuildList:
		return a.fetchFiltered(ctx, req, "builds", buildRows)
	case azdo.ClassDefinitions:
		return a.fetchFiltered(ctx, req, "definitions", definitionRows)
	case azdo.ClassBuild:
		return a.fetchBuild(ctx, ref)
	case azdo.ClassTimeline, azdo.ClassEarlierTimeline:
		return a.fetchTimeline(ctx, ref)
	case azdo.ClassLogList:
		return a.FetchJSON(ctx, a.api(ref, nil, "build", "builds", ref.BuildID, "logs"), new(valueList[struct{}]))
	case azdo.ClassLog:
		return a.fetchLog(ctx, ref, req.Held)
	case azdo.ClassChanges:
		return a.fetchChanges(ctx, req)
	case azdo.ClassChangesSince:
		return a.fetchChangesSince(ctx, ref)
	case azdo.ClassDiff, azdo.ClassCommitFiles:
		return a.fetchFiles(ctx, ref)
	case azdo.ClassArtifacts:
		return a.FetchJSON(ctx, a.api(ref, nil, "build", "builds", ref.BuildID, "artifacts"), new(valueList[struct{}]))
	case azdo.ClassTestRuns:
		return a.fetchTestRuns(ctx, req)
	case azdo.ClassTestResults:
		return a.fetchTestResults(ctx, req)
	case azdo.ClassTestResult:
		query := url.Values{"detailsToInclude": {"SubResults"}}
		return a.FetchJSON(ctx, a.api(ref, query, "test", "runs", ref.RunID, "results", ref.ResultID), live.ObjectWith("id"))
	case azdo.ClassAttachments:
		return a.FetchJSON(ctx, a.attachmentsAPI(ref), new(valueList[struct{}]))
	case azdo.ClassArtifact, azdo.ClassArtifactCatalog, azdo.ClassArtifactMember,
		azdo.ClassAttachment, azdo.ClassAttachmentCatalog, azdo.ClassAttachmentMember:
		return a.fetchBytes(ctx, req)
	}
	return nil, fmt.Errorf("%s is not a resource of Azure DevOps", ref.Key())
}

// api returns the call for a JSON route under the project's _apis. A route that serves anything else may redirect
// in earnest, so its caller clears redirectDenies.
func (a *Origin) api(ref providers.Ref, query url.Values, route ...any) live.Call {
	address := a.orgAddress(ref.Org, live.WithVersion(query, apiVersion), append([]any{ref.Project, "_apis"}, route...)...)
	return live.Call{Ref: ref, URL: address, RedirectDenies: true}
}

// orgAddress builds a URL under an organisation or collection.
func (a *Origin) orgAddress(org string, query url.Values, segments ...any) string {
	return live.AddressUnder(azdo.Site{BaseURL: a.Base.String()}.OrgURL(org), query, segments...)
}

// attachmentsAPI returns the call for the attachments of a run, result or sub-result, or with an id for one of them.
func (a *Origin) attachmentsAPI(ref providers.Ref, id ...any) live.Call {
	route, query := []any{"test", "runs", ref.RunID}, url.Values{}
	if ref.ResultID != 0 {
		route = append(route, "results", ref.ResultID)
	}
	if ref.SubResultID != 0 {
		query.Set("testSubResultId", strconv.FormatInt(ref.SubResultID, 10))
	}
	return a.api(ref, query, append(append(route, "attachments"), id...)...)
}

func (a *Origin) fetchBuild(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	build := live.Object[azdo.Build]{Marks: []string{"id"}}
	response, err := a.FetchJSON(ctx, a.api(ref, nil, "build", "builds", ref.BuildID), &build)
	if err != nil {
		return nil, err
	}
	response.Epoch, response.Provisional = build.Value.Epoch(), !build.Value.Finished()
	return response, nil
}

// fetchTimeline gives an empty body for a build that never started.
func (a *Origin) fetchTimeline(ctx context.Context, ref providers.Ref) (*providers.Response, error) {
	route := []any{"build", "builds", ref.BuildID, "timeline"}
	if ref.Class == azdo.ClassEarlierTimeline {
		if err := live.CheckSegments(ref, ref.TimelineID); err != nil {
			return nil, err
		}
		route = append(route, ref.TimelineID)
	}
	call := a.api(ref, nil, route...)
	call.MayBeEmpty = true
	return a.FetchJSON(ctx, call, &live.Object[struct{ Records []struct{} }]{Marks: []string{"records", "id"}})
}

// trusts lists the hosts that may have an organisation's token.
func trusts(base *url.URL, ref providers.Ref, hop *url.URL) bool {
	org := strings.ToLower(ref.Org)
	switch origin := live.OriginOf(hop); origin {
	case "https://dev.azure.com:443", "https://vstmr.dev.azure.com:443":
		return strings.HasPrefix(strings.ToLower(path.Clean(hop.Path))+"/", "/"+org+"/")
	case live.OriginOf(base), "https://" + org + ".visualstudio.com:443", "https://" + org + ".vstmr.visualstudio.com:443":
		return true
	default:
		return hop.Scheme == "https" && strings.HasSuffix(origin, ".artifacts.visualstudio.com:443")
	}
}

// subject reads as "acme/web builds/42/logs/9".
func subject(ref providers.Ref) string {
	return ref.Org + "/" + ref.Project + " " + strings.Join(ref.Key().Segments()[3:], "/")
}

func anonymousHint(ref providers.Ref) string {
	if ref.Class == azdo.ClassTestRuns || ref.RunID != 0 {
		return "Tests are not readable without a token (AZDO_TOKEN), even in a public project."
	}
	return "A private project is hidden without a token (AZDO_TOKEN)."
}
