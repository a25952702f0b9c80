package azdolive

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"errors"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/live"
)

const (
	// pageRows is the most that the service gives of test results at once.
	pageRows = "1000"
	// changeRows is all that the service keeps of a build's changes.
	changeRows = "200"
	// fewRuns is below any size at which a server would cut a page.
	fewRuns = 100
	// buildRows keeps a page near a megabyte: a build's record is several kilobytes.
	buildRows      = "200"
	definitionRows = "1000"
	maxSkipPages   = 10_000
)

// row is what paging needs to know of a list's member.
type row struct {
	ID    json.RawMessage
	State string
}

func (r row) running() bool { return azdo.TestRun{State: r.State}.Running() }

func (a *Origin) fetchChanges(ctx context.Context, req providers.Request) (*providers.Response, error) {
	return a.fetchByToken(ctx, req, url.Values{"$top": {changeRows}}, "build", "builds", req.Ref.BuildID, "changes")
}

func (a *Origin) fetchTestRuns(ctx context.Context, req providers.Request) (*providers.Response, error) {
	query := url.Values{
		"buildUri":          {"vstfs:///Build/Build/" + strconv.FormatInt(req.Ref.BuildID, 10)},
		"includeRunDetails": {"true"},
	}
	return a.fetchBySkip(ctx, req, query, "test", "runs")
}

func (a *Origin) fetchTestResults(ctx context.Context, req providers.Request) (*providers.Response, error) {
	query := url.Values{}
	// With no filter, outcomes that the service adds later are listed too.
	if req.Ref.Outcomes != azdo.AllOutcomes().String() {
		query.Set("outcomes", req.Ref.Outcomes)
	}
	return a.fetchBySkip(ctx, req, query, "test", "runs", req.Ref.RunID, "results")
}

// fetchByToken gets one page of a list that announces the next in a header.
func (a *Origin) fetchByToken(ctx context.Context, req providers.Request, query url.Values, route ...any) (*providers.Response, error) {
	at, err := live.CursorOf(req)
	if err != nil {
		return nil, err
	}
	if at.Token != "" {
		query.Set("continuationToken", at.Token)
	}
	doc, _, err := a.getPage(ctx, a.api(req.Ref, query, route...), &at)
	if err != nil {
		return nil, err
	}
	response := doc.Response()
	if at.Token = doc.Header.Get("X-Ms-Continuationtoken"); at.Token != "" {
		response.Cursor, err = a.Advance(req.Ref, at, "continuation token")
	}
	return response, err
}

// fetchBySkip gets one page of a list that is paged by offset. A server may send fewer rows than were asked for, so
// only an empty page ends the list.
func (a *Origin) fetchBySkip(ctx context.Context, req providers.Request, query url.Values, route ...any) (*providers.Response, error) {
	at, err := live.CursorOf(req)
	if err != nil {
		return nil, err
	}
	query.Set("$top", pageRows)
	query.Set("$skip", strconv.Itoa(at.Skip))
	doc, rows, err := a.getPage(ctx, a.api(req.Ref, query, route...), &at)
	if err != nil {
		return nil, err
	}
	at.Skip += len(rows)
	at.Provisional = at.Provisional || req.Ref.Class == azdo.ClassTestRuns && slices.ContainsFunc(rows, row.running)
	response := doc.Response()
	response.Provisional = at.Provisional
	switch {
	case len(rows) == 0:
		return response, nil
	case req.Ref.Page >= maxSkipPages:
		return nil, a.BrokenList(req.Ref, "sent more than "+strconv.Itoa(maxSkipPages)+" pages")
	}
	response.Cursor = at.Encode()
	return response, nil
}

// getPage refuses a page with the same members as an earlier one, or gives it no rows if that ends the list.
func (a *Origin) getPage(ctx context.Context, call live.Call, at *live.Cursor) (live.Document, []row, error) {
	var page valueList[row]
	doc, err := a.GetJSON(ctx, call, &page)
	if err != nil {
		return live.Document{}, nil, err
	}
	var ids strings.Builder
	for _, member := range page.rows {
		ids.Write(member.ID)
		ids.WriteByte(',')
	}
	if len(page.rows) > 0 && at.Repeats(ids.String()) {
		if isUnpagedRunList(call.Ref, page.rows) {
			return doc, nil, nil
		}
		return live.Document{}, nil, a.BrokenList(call.Ref, "sent an earlier page again")
	}
	return doc, page.rows, nil
}

// isUnpagedRunList reports whether a repeated page is a whole list of runs from a server that does not page them.
// Readers drop the repeats by id. Results are known to be cut silently, so they get no such benefit.
func isUnpagedRunList(ref providers.Ref, rows []row) bool {
	return ref.Class == azdo.ClassTestRuns && ref.Page == 1 && len(rows) < fewRuns && rows[0].ID != nil
}

// valueList is the shape of an Azure DevOps list.
type valueList[T any] struct{ rows []T }

func (l *valueList[T]) UnmarshalJSON(data []byte) error {
	var list struct{ Value []T }
	if json.Unmarshal(data, &list) != nil || list.Value == nil {
		return errors.New("it has no value array of objects")
	}
	l.rows = list.Value
	return nil
}

// fetchFiltered gets one page of the builds or definitions whose key holds the request's filter.
func (a *Origin) fetchFiltered(ctx context.Context, req providers.Request, list, rows string) (*providers.Response, error) {
	query, err := url.ParseQuery(req.Ref.Query)
	if err != nil {
		return nil, fmt.Errorf("%s holds no filter: %w", req.Ref.Key(), err)
	}
	query.Set("$top", rows)
	return a.fetchByToken(ctx, req, query, "build", list)
}
