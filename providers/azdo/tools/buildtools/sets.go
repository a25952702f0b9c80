package buildtools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// fromSets answers from the latest collected set that covers the query, preferring one without gaps.
func (s *search) fromSets(ctx context.Context) (found, error) {
	sets, err := s.heldSets(ctx)
	if err != nil {
		return found{}, err
	}
	var withGaps []found
	var cutShort bool
	for _, set := range sets {
		asOf := s.asOf(set.CapturedAt)
		if !set.Covers(s.query, asOf) {
			continue
		}
		answer, err := set.Select(ctx, s.env.Source, s.query, asOf)
		if !set.SourceComplete || providers.IsKind(err, providers.NotInSnapshot) {
			cutShort = true
			continue
		} else if err != nil {
			return found{}, err
		}
		answer.Builds = slices.DeleteFunc(answer.Builds, s.wasShown)
		f := found{SetAnswer: answer, ScanStats: azdo.ScanStats{Scanned: len(set.Members), Exhausted: true}, capturedAt: asOf, key: set.Ref().Key()}
		if s.query.Status != "" {
			f.StatusApplied = azdo.StatusByClient
		}
		if len(f.Changed)+len(f.Unreadable) == 0 {
			return f, nil
		}
		withGaps = append(withGaps, f)
	}
	if len(withGaps) > 0 {
		return withGaps[0], nil
	}
	return s.fromWindow(ctx, sets, cutShort)
}

// fromWindow answers a query with no start from a set that has one, if the page lies within it.
func (s *search) fromWindow(ctx context.Context, sets []azdo.HeldSet, cutShort bool) (found, error) {
	var advice string
	for _, set := range sets {
		asOf := s.asOf(set.CapturedAt)
		within, ok := set.Within(s.query, asOf)
		if !ok || !set.SourceComplete {
			continue
		}
		answer, err := set.Select(ctx, s.env.Source, within, asOf)
		if providers.IsKind(err, providers.NotInSnapshot) {
			continue
		} else if err != nil {
			return found{}, err
		}
		matches := len(answer.Builds)
		if answer.Builds = slices.DeleteFunc(answer.Builds, s.wasShown); !s.in.All && len(answer.Builds) >= s.needed() {
			stats := azdo.ScanStats{Scanned: len(set.Members)}
			return found{SetAnswer: answer, ScanStats: stats, capturedAt: asOf, key: set.Ref().Key(), since: within.MinTime}, nil
		}
		flag := "--min-time " + within.MinTime.UTC().Format(time.RFC3339Nano)
		if set.Query.Last != "" && set.Query.MaxTime.IsZero() && s.query.MaxTime.IsZero() {
			flag = "--last " + set.Query.Last
		}
		advice = cmp.Or(advice, fmt.Sprintf("it reaches back past the collected window, in which %d builds match; %s lists those", matches, flag))
	}
	return found{}, s.miss(sets, cutShort, advice)
}

// heldSets also finds the sets that were collected under the project's id.
func (s *search) heldSets(ctx context.Context) (sets []azdo.HeldSet, err error) {
	names := []string{s.query.Project}
	for _, id := range slices.Sorted(maps.Keys(azdo.SiteIn(s.env.Providers).ProjectNames)) {
		if strings.EqualFold(azdo.SiteIn(s.env.Providers).ProjectNames[id], s.query.Project) {
			names = append(names, id)
		}
	}
	for _, name := range names {
		held, err := azdo.HeldSets(ctx, s.env.Source, s.env.Catalog, azdo.Project{Org: s.query.Org, Name: name})
		if err != nil {
			return nil, err
		}
		sets = append(sets, held...)
	}
	return sets, nil
}

// miss says what is held, so that the caller can narrow the query, and how to collect it as it is.
func (s *search) miss(sets []azdo.HeldSet, cutShort bool, advice string) *providers.Error {
	why := "no set of that project's builds was collected"
	switch {
	case cutShort:
		why = "the set that covers it was not collected to its end"
	case advice != "":
		why = advice
	case len(sets) > 0:
		latest := sets[0].Query.Effective(sets[0].CapturedAt, nil)
		why = fmt.Sprintf("it is not provably inside a collected set, of which the latest is %.1000s", latest.Encode())
	}
	recovery := s.recovery(cutShort)
	return &providers.Error{
		Kind: providers.NotInSnapshot, Provider: providers.LocalProvider, Operation: azdo.ClassBuildSet.Operation, Source: "snapshot",
		Resource: providers.Resource{
			Org: s.query.Org, Project: s.query.Project, Key: azdo.BuildSet{Query: s.query}.Ref().Key(), Recovery: recovery,
		},
		Message: fmt.Sprintf("the snapshot cannot answer this query of %s/%s: %s. With %s unset, this collects it: %s",
			s.query.Org, s.query.Project, why, settings.SnapshotVariable, recovery.Command),
	}
}

func (s *search) recovery(large bool) *providers.Recovery {
	query := s.query.Encode()
	// The clock is the snapshot's, so the folder is neither this snapshot nor that of an earlier recovery.
	argv := []string{"collect", "azdo-builds", "--query-json", string(query)}
	recovery := providers.Recollection(argv, "builds", fmt.Append(query, s.env.Clock().UnixMilli()))
	folder, again := recovery.Argv[len(recovery.Argv)-1], s.in
	if large {
		recovery.SetArgv(append(recovery.Argv, "--allow-large"))
	}
	recovery.Query, again.ViewID = query, ""
	recovery.Replay = &providers.Replay{
		Environment: map[string]string{settings.SnapshotVariable: folder}, Argv: append(again.argv(), "--json"),
	}
	return recovery
}
