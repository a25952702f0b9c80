package githublive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/live"
)

// listPage is the shape of a page whose rows are in the named field, or without a name of a bare array.
type listPage struct {
	field string
	ids   []struct{ ID json.RawMessage }
	total int
}

func (l *listPage) UnmarshalJSON(data []byte) error {
	if l.field == "" {
		return json.Unmarshal(data, &l.ids)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || json.Unmarshal(fields[l.field], &l.ids) != nil || l.ids == nil {
		return fmt.Errorf("it has no %s array of objects", l.field)
	}
	if total, ok := fields["total_count"]; ok {
		return json.Unmarshal(total, &l.total)
	}
	return nil
}

func (l *listPage) fingerprint() string { return fmt.Sprintf("%s", l.ids) }

// pageSizes are tried in turn, since GitHub fails every time on a page that takes it too long to make. Each divides the
// one before, so a smaller page can start where a larger one would have.
var pageSizes = []int{100, 50, 25, 5}

// fetchPage gets a list's first page from its route, and any other from the address that the page before left.
func (g *Origin) fetchPage(ctx context.Context, req providers.Request, field string, query url.Values, route ...any) (*providers.Response, error) {
	at, err := live.CursorOf(req)
	if err != nil {
		return nil, err
	}
	call, list := g.api(req.Ref, g.firstPage(query), route...), listPage{field: field}
	call.URL = cmp.Or(at.Token, call.URL)
	doc, response, err := g.Revalidate(ctx, call, req.Stale, &list)
	for err != nil {
		if call.URL = smallerPage(call.URL, at.Skip, err); call.URL == "" {
			return nil, err
		}
		doc, response, err = g.Revalidate(ctx, call, req.Stale, &list)
	}
	if field != "" && len(list.ids) > 0 && at.Repeats(list.fingerprint()) {
		return nil, g.BrokenList(req.Ref, "sent an earlier page again")
	}
	at.Skip += len(list.ids)
	at.Token = cmp.Or(g.announcedPage(doc, req.Stale), g.unannouncedPage(call.URL, at.Skip, list))
	if at.Token == "" {
		// A list that is short of its count may yet fill up, so it must not be kept for long.
		response.Provisional = at.Skip < list.total
		return response, nil
	}
	response.Cursor, err = g.followLink(req.Ref, at)
	return response, err
}

func (g *Origin) firstPage(query url.Values) url.Values {
	size := strconv.Itoa(pageSizes[0])
	if !g.site.IsGitea() {
		query.Set("per_page", size)
		return query
	}
	// Gitea lowers the limit to its own, and ignores it unless a page is named.
	query.Del("per_page")
	query.Set("limit", size)
	query.Set("page", "1")
	return query
}

// announcedPage is the address in the Link header. Gitea's, where it sends one, is under its public name, which need
// not be the one that hlx reaches it by.
func (g *Origin) announcedPage(doc live.Document, stale *providers.Stale) string {
	if g.site.IsGitea() {
		return ""
	}
	next := live.NextLink(doc.Header)
	if doc.Unchanged && next == "" {
		// A 304 need not repeat the Link. The last page has no cursor, and so leaves none.
		var held live.Cursor
		_ = json.Unmarshal([]byte(stale.Cursor), &held)
		return held.Token
	}
	return next
}

// unannouncedPage is the page after address, if the count says that rows remain and this page does not show the list
// to have ended. Gitea's pages have a size of its own choosing, so only an empty one shows that.
func (g *Origin) unannouncedPage(address string, read int, list listPage) string {
	page := pageAt(address)
	ended := len(list.ids) == 0 || !g.site.IsGitea() && len(list.ids) < page.size
	if ended || read >= list.total {
		return ""
	}
	page.number++
	return page.String()
}

// smallerPage returns where to ask for fewer of the rows that follow those read, or "" if that cannot help.
func smallerPage(address string, read int, err error) string {
	failure, page := providers.AsError(err), pageAt(address)
	tooSlow := failure != nil && (failure.HTTPStatus == http.StatusBadGateway || failure.HTTPStatus == http.StatusGatewayTimeout)
	next := slices.Index(pageSizes, page.size) + 1
	// If earlier pages were not full, a page's number does not say where it starts.
	if !tooSlow || next == 0 || next == len(pageSizes) || read != (page.number-1)*page.size {
		return ""
	}
	page.number, page.size = read/pageSizes[next]+1, pageSizes[next]
	return page.String()
}

// numberedPage is the address of a page. Its number counts from 1, and its size is 0 if it has no per_page.
type numberedPage struct {
	route        string
	query        url.Values
	number, size int
}

func pageAt(address string) numberedPage {
	route, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	return numberedPage{route: route, query: query, number: max(number, 1), size: size}
}

func (p numberedPage) String() string {
	p.query.Set("page", strconv.Itoa(p.number))
	if p.size > 0 {
		p.query.Set("per_page", strconv.Itoa(p.size))
	}
	return p.route + "?" + live.QueryStyle.Replace(p.query.Encode())
}

// followLink checks only the link's host, since its path names the repository by number.
func (g *Origin) followLink(ref providers.Ref, at live.Cursor) (string, error) {
	next, err := g.Base.Parse(at.Token)
	if err != nil || live.OriginOf(next) != live.OriginOf(g.Base) {
		return "", g.BrokenList(ref, "put the next page on another server")
	}
	at.Token = next.String()
	return g.Advance(ref, at, "link")
}
