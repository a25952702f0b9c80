package search

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
)

// Filter chooses builds. An empty field allows any.
type Filter struct {
	// Pipeline and Branch are exact or globs, in any letter case.
	Pipeline, Branch string
	Result           string
	// MinTime and MaxTime are inclusive.
	MinTime, MaxTime time.Time
}

// canJudge is false for a build that lacks what the filter asks about. A folder need not have a branch or a time.
func (f Filter) canJudge(b *Build) bool {
	isTimed := !f.MinTime.IsZero() || !f.MaxTime.IsZero()
	return f == Filter{} || b.described && (f.Branch == "" || b.Branch != "") && (!isTimed || !b.Queued.IsZero())
}

func (f Filter) allows(b *Build) bool {
	glob := func(pattern, text string) bool {
		return pattern == "" || providers.MatchGlob(strings.ToLower(pattern), strings.ToLower(text))
	}
	short := func(branch string) string { return strings.TrimPrefix(branch, "refs/heads/") }
	isPipeline := func(name string) bool { return glob(f.Pipeline, name) }
	return (isPipeline(b.Pipeline) || slices.ContainsFunc(b.Aliases, isPipeline)) &&
		glob(short(f.Branch), short(b.Branch)) &&
		(f.Result == "" || strings.EqualFold(f.Result, cmp.Or(b.Result, "none"))) &&
		(f.MinTime.IsZero() || !b.Queued.Before(f.MinTime)) && (f.MaxTime.IsZero() || !b.Queued.After(f.MaxTime))
}
