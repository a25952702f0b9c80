package dotnetimport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

const (
	// pageRows is also the most that the service gives for one request, whatever is asked for.
	pageRows = 1000
	// defaultRows is the fewest at which the service cuts a list that was asked for without a limit.
	defaultRows = 50
)

// heldList is the best that any key has had of one list.
type heldList struct {
	pages []staged
	rows  int64
	// whole is proven by the key if declared is set, and otherwise by a window that was not filled.
	whole, declared bool
}

func (l heldList) beats(other heldList) bool {
	switch {
	case l.declared != other.declared:
		return l.declared
	case l.whole != other.whole:
		return l.whole
	}
	return l.rows > other.rows
}

// pageRef is a page that an index or a query names, with the hash of its text.
type pageRef struct {
	Key    string
	Count  *int
	SHA256 string
}

func (c *converter) readPage(ctx context.Context, page pageRef) (rows []json.RawMessage, err error) {
	raw, err := c.db.decode(ctx, c.db.rows[page.Key], &rows)
	if err == nil && (!strings.EqualFold(text.SHA256(raw), page.SHA256) || page.Count != nil && *page.Count != len(rows)) {
		err = lossDamaged
	}
	return rows, err
}

func (c *converter) page(_ context.Context, i *item) error {
	if !c.usedPages[i.key] {
		return lossUnusedPage
	}
	return nil
}

// eachPage visits the rows of a bare array, or of the pages that an index names.
func (c *converter) eachPage(ctx context.Context, i *item, visit func([]json.RawMessage) error) error {
	text, err := c.db.value(ctx, i.row)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(text, []byte("{")) {
		var rows []json.RawMessage
		if err := unmarshal(text, &rows); err != nil {
			return err
		}
		return visit(rows)
	}
	var index struct {
		PagedList, SourceComplete bool
		Pages                     []pageRef
		Total                     *int
	}
	if err := unmarshal(text, &index); err != nil || !index.PagedList {
		return lossDamaged
	} else if !index.SourceComplete {
		return lossCapped
	}
	total := 0
	for _, page := range index.Pages {
		rows, err := c.readPage(ctx, page)
		if total += len(rows); err == nil {
			err = visit(rows)
		}
		if err != nil {
			return err
		}
	}
	if index.Total != nil && *index.Total != total {
		return lossDamaged
	}
	for _, page := range index.Pages {
		c.usedPages[page.Key] = true
	}
	return nil
}

func list[T any](c *converter, ctx context.Context, i *item) error { //nolint:revive // the shape of a method expression
	return convertList(ctx, c, i, func(T) {})
}

// convertList keeps a whole list, or the start of a paged one with a last page that says that more follows.
func convertList[T any](ctx context.Context, c *converter, i *item, note func(T)) error {
	first, isPaged := i.ref(), strings.HasSuffix(i.class.Pattern, "{page}")
	fromStart := i.number("offset") == 0
	if !i.hasData() && fromStart {
		return c.failure(ctx, i)
	} else if !i.hasData() {
		return lossPassing
	}
	var found heldList
	var pending []json.RawMessage
	err := c.eachPage(ctx, i, func(rows []json.RawMessage) error {
		for _, text := range rows {
			var row T
			if err := unmarshal(text, &row); err != nil {
				return err
			}
			if note(row); isPaged && len(pending) == pageRows {
				if err := c.addPage(&found, i, pending); err != nil {
					return err
				}
				pending = nil
			}
			pending = append(pending, text)
		}
		return nil
	})
	if err == nil {
		err = c.addPage(&found, i, pending)
	}
	if err != nil {
		return err
	}
	found.declared = i.parts["all"] != ""
	found.whole = found.declared || fromStart && found.rows < min(i.limit(), pageRows)
	if !found.whole {
		c.capped[i.key] = first.Key()
	}
	if found.whole || isPaged && fromStart && found.rows > 0 {
		c.keepList(first.Key(), found)
	}
	return nil
}

func (i *item) limit() int64 {
	if i.parts["limit"] == "" {
		return defaultRows
	}
	return i.number("limit")
}

func (c *converter) addPage(to *heldList, i *item, rows []json.RawMessage) error {
	text := fmt.Appendf(nil, `{"count":%d,"value":[`, len(rows))
	for n, row := range rows {
		if n > 0 {
			text = append(text, ',')
		}
		text = append(text, row...)
	}
	page, err := c.stage(i.ref().AtPage(int64(len(to.pages))), i.at, bytes.NewReader(append(text, "]}"...)), c.scrubber.CopyDocument)
	to.pages, to.rows = append(to.pages, page), to.rows+int64(len(rows))
	return err
}

func (c *converter) keepList(key providers.Key, found heldList) {
	old, isHeld := c.lists[key]
	if isHeld && !found.beats(old) {
		return
	}
	for _, page := range old.pages {
		delete(c.held, page.Key)
	}
	for n, page := range found.pages {
		page.More = n < len(found.pages)-1 || !found.whole
		c.held[page.Key] = page
	}
	c.lists[key] = found
}

// runOf identifies a test run within the snapshot.
func runOf(ids providers.Resource, runID int64) providers.Resource {
	return providers.Resource{Org: strings.ToLower(ids.Org), Project: strings.ToLower(ids.Project), RunID: runID}
}

func (c *converter) testRuns(ctx context.Context, i *item) error {
	return convertList(ctx, c, i, func(run azdo.TestRun) {
		if id := runOf(i.ids, run.ID); !slices.Contains(c.builds[id], i.ids.BuildID) {
			c.builds[id] = append(c.builds[id], i.ids.BuildID)
		}
	})
}

// testResults keeps a list under exactly its own outcomes, so that one of Failed alone answers for no other failure.
func (c *converter) testResults(ctx context.Context, i *item) error {
	outcomes, err := azdo.ParseOutcomes(i.parts["outcomes"])
	if err != nil {
		return lossUnknown
	}
	builds := c.builds[runOf(i.ids, i.ids.RunID)]
	if len(builds) == 0 {
		return lossNoBuild
	}
	for _, build := range builds {
		i.ids.BuildID, i.ids.Outcomes = build, outcomes.String()
		err = cmp.Or(err, list[azdo.TestResult](c, ctx, i))
	}
	return err
}
