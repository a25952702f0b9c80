package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/internal/ci/snapdiff"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/snapshot"
)

const wholeDiff = "; raise --limit, or use --json"

func snapshotDiffCommand() *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "show the builds, failures and evidence that came, went or changed", ArgsUsage: "<old> <new>",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "limit", Value: 20, Usage: "print at most `N` lines of each section; the JSON has them all"},
			plainSwitch("exit-code", "exit 1 if the snapshots differ"), jsonFlag("print every difference"), schemaFlag(diffReport{}, nil),
		},
		Action: enveloped(diffSnapshots),
	}
}

// diffReport is the JSON of snapshot diff.
type diffReport struct {
	OK bool `json:"ok"`
	snapdiff.Diff
}

func diffSnapshots(c *cli.Context) error {
	if c.Int("limit") < 0 {
		return errors.New("--limit must be 0 or more")
	}
	var sides []snapdiff.Side
	for _, path := range c.Args().Slice() {
		s := settings.Read(os.Getenv)
		s.Snapshot = path
		env, opened, err := anyformat.Open(s)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		defer opened.Close()
		if err := requireWhole(c.Context, opened); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		sides = append(sides, snapdiff.Side{Overview: env.Snapshot, Options: env.Triage(c.Context), Refusal: env.AllowFileSearch()})
	}
	diff, err := snapdiff.Compare(c.Context, sides[0], sides[1])
	if err == nil {
		err = show(c, diffReport{OK: true, Diff: *diff}, func() { printSnapshotDiff(c.App.Writer, diff, c.Int("limit")) })
	}
	if err == nil && !diff.Same && c.Bool("exit-code") {
		return exitFailed
	}
	return err
}

// requireWhole checks every body, since a comparison goes by their digests and would call a damaged copy the same.
func requireWhole(ctx context.Context, opened *snapshot.Snapshot) error {
	report, err := snapshot.Validate(ctx, opened.Dir(), snapshot.Options{})
	if err != nil || report.Valid {
		return err
	}
	return report.Errors[0]
}

func printSnapshotDiff(w io.Writer, d *snapdiff.Diff, limit int) {
	if d.Same {
		printf(w, "The snapshots hold the same evidence: %d keys, id %s", d.UnchangedKeys, d.NewID)
		return
	}
	printf(w, "Old: %s\nNew: %s", d.OldID, d.NewID)
	printChanges(w, "Builds and runs", d.Runs, limit, func(r snapdiff.RunChange) (snapdiff.Change, string) {
		return r.Change, fmt.Sprintf("%s  %.80s  %.80s; keys that differ: %d", r.Key, r.Pipeline, fromTo(r.OldState, r.NewState), r.Keys)
	})
	printChanges(w, "Failure signatures", d.Signatures, limit, func(s snapdiff.SignatureChange) (snapdiff.Change, string) {
		return s.Change, fmt.Sprintf("%s  %s  %.240s  (%s)", s.Signature, s.Category, text.OneLine(s.Test+" "+s.Message), fromTo(sighted(s.Old), sighted(s.New)))
	})
	if len(d.Untriaged) > 0 {
		printf(w, "\nNot triaged, so a signature may only seem to have come or gone: %d", len(d.Untriaged))
		printSome(w, d.Untriaged, limit, func(u snapdiff.Untriaged) string {
			return fmt.Sprintf("%s %s: %s x%d: %s", u.Side, u.Run, u.Kind, u.Count, u.Message)
		}, wholeDiff)
	}
	printChanges(w, fmt.Sprintf("Evidence (%d keys unchanged)", d.UnchangedKeys), d.Keys, limit, func(k snapdiff.KeyChange) (snapdiff.Change, string) {
		return k.Change, fmt.Sprintf("%.300s  %s", k.Key, fromTo(heldText(k.Old), heldText(k.New)))
	})
}

// printChanges lists what changed before what came or went, of which there is usually much more.
func printChanges[T any](w io.Writer, title string, rows []T, limit int, describe func(T) (snapdiff.Change, string)) {
	lines := map[snapdiff.Change][]string{}
	marks := map[snapdiff.Change]string{snapdiff.Changed: "~ ", snapdiff.Added: "+ ", snapdiff.Removed: "- "}
	for _, row := range rows {
		change, line := describe(row)
		lines[change] = append(lines[change], marks[change]+line)
	}
	changed, added, removed := lines[snapdiff.Changed], lines[snapdiff.Added], lines[snapdiff.Removed]
	printf(w, "\n%s: %d added, %d removed, %d changed", title, len(added), len(removed), len(changed))
	printSome(w, slices.Concat(changed, added, removed), limit, func(line string) string { return line }, wholeDiff)
}

func printSome[T any](w io.Writer, rows []T, limit int, describe func(T) string, wayToAll string) {
	for _, row := range rows[:min(limit, len(rows))] {
		printf(w, "  %s", strings.ReplaceAll(describe(row), "\n", " "))
	}
	if len(rows) > limit {
		printf(w, "  and %d more%s", len(rows)-limit, wayToAll)
	}
}

func fromTo(before, after string) string {
	if before == "" || after == "" || before == after {
		return cmp.Or(before, after)
	}
	return before + " -> " + after
}

func sighted(sightings []snapdiff.Sighting) string {
	if len(sightings) == 0 {
		return ""
	}
	places, passed := 0, 0
	for _, sighting := range sightings {
		places, passed = places+sighting.Places, passed+sighting.PassedOnRetry
	}
	first := sightings[0].Run
	text := fmt.Sprintf("x%d in run %s", places, first[strings.LastIndexByte(string(first), '/')+1:])
	if len(sightings) > 1 {
		text += fmt.Sprintf(" and %d more", len(sightings)-1)
	}
	if passed > 0 {
		text += fmt.Sprintf(", %d passed on retry", passed)
	}
	return text
}

func heldText(held *snapdiff.Held) string {
	switch {
	case held == nil:
		return ""
	case held.Failure != "":
		return string(held.Failure)
	case held.More:
		return text.ByteSize(held.Bytes) + " and another page"
	}
	return text.ByteSize(held.Bytes)
}
