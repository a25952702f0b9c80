package dotnetimport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

type queryDescriptor struct {
	Query               map[string]json.RawMessage
	EffectiveQuery      struct{ MaxTime providers.Time }
	ResolvedDefinitions []azdo.Definition
	PageKeys            []string
	PageHashes          map[string]string
	SourceComplete      bool
	CapturedAt          providers.Time
	SelectedCount       *int
}

// queryID is what the keys of one query's descriptors share.
type queryID struct{ org, project, hash string }

// buildQuery turns a finished query into a set. A collection leaves a descriptor after each page as well, which is no
// loss once the query has finished.
func (c *converter) buildQuery(ctx context.Context, i *item) error {
	d, err := c.readDescriptor(ctx, i)
	if err != nil {
		return err
	}
	id := queryID{i.ids.Org, i.ids.Project, i.parts["query"]}
	if isWindow := i.parts["limit"] != ""; isWindow || !d.SourceComplete {
		c.checkpoints[i.key] = id
		return nil
	}
	query, ok := readQuery(d.Query, i.ids)
	if !ok || query.DefinitionName != "" && d.ResolvedDefinitions == nil {
		return lossQuery
	}
	set, captured := azdo.BuildSet{Query: query, Definitions: d.ResolvedDefinitions, SourceComplete: true}, cmp.Or(d.CapturedAt.Time, i.at)
	if set.Members, err = c.keepListedBuilds(ctx, d, query.ProjectRef(), captured); err != nil {
		return err
	}
	if d.SelectedCount != nil && *d.SelectedCount > len(set.Members) {
		return lossDamaged
	}
	for _, key := range d.PageKeys {
		c.usedPages[key] = true
	}
	if query.MaxTime.IsZero() {
		// A set's time is where its open range ends.
		captured = cmp.Or(d.EffectiveQuery.MaxTime.Time, captured)
	}
	c.finished[id] = true
	return c.keepText(set.Ref(), captured, set.Encode())
}

// readDescriptor checks a capture against its key, which ends in the hash of its text.
func (c *converter) readDescriptor(ctx context.Context, i *item) (d queryDescriptor, err error) {
	if !i.hasData() {
		return d, lossPassing
	}
	raw, err := c.db.decode(ctx, i.row, &d)
	if want := i.parts["capture"]; err == nil && want != "" && !strings.EqualFold(want, text.SHA256(raw)) {
		err = lossDamaged
	}
	return d, err
}

// keepListedBuilds returns a query's members. Its rows become the records of the builds that have none of their own,
// and of several queries' rows the latest is kept.
func (c *converter) keepListedBuilds(
	ctx context.Context, d queryDescriptor, project azdo.Project, at time.Time,
) (members []int64, err error) {
	for _, key := range d.PageKeys {
		rows, err := c.readPage(ctx, pageRef{Key: key, SHA256: d.PageHashes[key]})
		if err != nil {
			return nil, err
		}
		for _, text := range rows {
			var build azdo.Build
			if unmarshal(text, &build) != nil || build.ID <= 0 {
				return nil, lossDamaged
			}
			members = append(members, build.ID)
			ref := azdo.ClassBuild.Of(azdo.BuildRef{Project: project, ID: build.ID}.IDs())
			if _, isHeld := c.held[ref.Key()]; isHeld && !c.listedBuilds[ref.Key()] {
				continue
			}
			c.listedBuilds[ref.Key()] = true
			if err := c.keepText(ref, at, text); err != nil {
				return nil, err
			}
		}
	}
	return members, nil
}

// readQuery fails on a filter that it does not know, since dropping one would pass a narrow set off as a wide one.
func readQuery(echo map[string]json.RawMessage, ids providers.Resource) (query azdo.Query, ok bool) {
	filters := map[string]json.RawMessage{}
	for name, value := range echo {
		switch name = strings.ToLower(name); {
		case string(value) == "null":
		case name == "statusapplied", name == "timefield", name == "compatibilitystrategy":
		case name == "statusfilter":
			filters["status"] = value
		case name == "prnumber" && !bytes.HasPrefix(value, []byte(`"`)):
			filters[name] = []byte(`"` + string(value) + `"`)
		default:
			filters[name] = value
		}
	}
	text, err := json.Marshal(filters)
	strict := json.NewDecoder(bytes.NewReader(text))
	if strict.DisallowUnknownFields(); echo == nil || err != nil || strict.Decode(&query) != nil {
		return query, false
	}
	if query.DefinitionName == "" && query.DefinitionID == 0 && len(query.DefinitionIDs) > 0 {
		if query.DefinitionID = query.DefinitionIDs[0]; len(query.DefinitionIDs) > 1 {
			return query, false
		}
	}
	query.Org, query.Project = ids.Org, ids.Project
	query, err = query.Normalize()
	return query, err == nil
}
