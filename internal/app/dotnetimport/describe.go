package dotnetimport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/snapshot"
)

const maxManifestBytes = 1 << 30

// account is what carries over from the .NET manifest. Only a collection wrote one.
type account struct {
	exists                   bool
	GeneratedAt, CompletedAt providers.Time
	Source                   struct{ Org, Project string }
	Auth                     struct {
		Azdo struct{ Path, CachePartition string }
	}
	IncompleteDetails []struct{ Code, Message, Operation string }
}

func (d *database) readAccount() (account, error) {
	file, err := d.openFile(snapshot.ManifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return account{}, nil
	} else if err != nil {
		return account{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxManifestBytes))
	if err != nil {
		return account{}, err
	}
	a := account{exists: true}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &a); err != nil {
		return a, malformed("%s: %v", snapshot.ManifestName, err)
	}
	return a, nil
}

// describe writes the manifest. Its times are the evidence's, since a replay's clock shows them.
func (c *converter) describe(ctx context.Context, a account, partition string, losses []Loss) *manifest.Manifest {
	m := &manifest.Manifest{Header: manifest.Header{
		SchemaVersion: 1, Kind: manifest.KindImport, ManifestID: text.RandomHex(16), HlxVersion: version.String(),
		GeneratedAt: a.GeneratedAt, CompletedAt: a.CompletedAt, Command: manifest.Command{Name: "hlx snapshot import"},
	}}
	identity := manifest.Identity{Path: "anonymous", CachePartition: partition, Replay: publicPartition, Warnings: []string{}}
	if partition != publicPartition {
		identity.Path, identity.Replay = cmp.Or(a.Auth.Azdo.Path, "unknown"), "snapshot_partition"
	}
	m.Auth = manifest.Auth{azdo.Provider: identity}
	if a.Source.Org != "" {
		m.Source = &manifest.Source{Provider: azdo.Provider, Org: a.Source.Org, Project: a.Source.Project}
	}
	var counts scrub.Counts
	for _, item := range c.held {
		counts = counts.Plus(item.masked)
		if a.CompletedAt.IsZero() && item.FetchedAt.After(m.CompletedAt.Time) {
			m.CompletedAt.Time = item.FetchedAt
		}
	}
	m.Redaction = archive.Redaction(counts, true)
	m.GeneratedAt.Time = cmp.Or(m.GeneratedAt.Time, m.CompletedAt.Time, time.Now())
	c.markFinal(c.listHoldings(ctx, m))
	m.IncompleteDetails = c.gaps(a, losses)
	if m.Complete = len(m.IncompleteDetails) == 0; !m.Complete {
		m.ExitCode = manifest.ExitIncomplete
	}
	return m
}

func (c *converter) gaps(a account, losses []Loss) (gaps []manifest.Gap) {
	if !a.exists {
		gaps = append(gaps, manifest.Gap{Code: manifest.GapNoPolicy, Message: "this is a copy of a .NET hlx's cache, so it holds only what was asked for"})
	}
	for _, gap := range a.IncompleteDetails {
		gaps = append(gaps, manifest.Gap{Code: gap.Code, Operation: gap.Operation, Message: fmt.Sprintf("%.2000s", c.scrubber.String(gap.Message))})
	}
	for _, l := range losses {
		gaps = append(gaps, l.gap())
	}
	return gaps
}

// listHoldings also returns when each build and job that had ended did so.
func (c *converter) listHoldings(ctx context.Context, m *manifest.Manifest) map[providers.Key]time.Time {
	ended, holder := map[providers.Key]time.Time{}, azdo.New(azdo.Site{}, providers.Collection{}).(manifest.Holder)
	for _, key := range slices.Sorted(maps.Keys(c.held)) {
		ref, other := providers.Resolve([]*providers.Class{azdo.ClassBuild, helix.ClassJob}, key)
		if other != nil {
			continue
		}
		holder.Hold(ctx, c, ref, "", m)
		if ref.Class == helix.ClassJob {
			if job, _ := providers.Read[helix.Job](ctx, c, ref); job.Finished != "" {
				ended[key] = parseTime(job.Finished)
			}
		} else if build, _ := providers.Read[azdo.Build](ctx, c, ref); build.Finished() {
			ended[key] = build.FinishTime.Time
		}
	}
	text.Sort(m.Holdings.Builds, func(a, b manifest.HeldBuild) int { return cmp.Compare(b.BuildID, a.BuildID) })
	return ended
}

// markFinal marks what was fetched after its build or job had ended.
func (c *converter) markFinal(ended map[providers.Key]time.Time) {
	classes := slices.Concat(azdo.Classes(), helix.Classes())
	for key, item := range c.held {
		ref, err := providers.Resolve(classes, key)
		if err != nil {
			continue
		}
		end, hasEnded := ended[cmp.Or(ref.Owner(), key)]
		hasNoOwner := ref.Owner() == "" && ref.Class != azdo.ClassBuild && ref.Class != helix.ClassJob
		item.Final = hasNoOwner || hasEnded && !item.FetchedAt.Before(end)
		c.held[key] = item
	}
}
