package citools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/compare"
	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// maxClues is how many of the first findings are matched with the changed files.
const maxClues = 20

// CommitRow is one commit.
type CommitRow struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject,omitempty"`
	Author  string `json:"author,omitempty"`
	// Suspect is a file of the commit's that a failure names, or that is near one. It is no proof.
	Suspect  string `json:"suspect,omitempty"`
	nearness compare.Nearness
}

func commitRow(commit providers.Commit) CommitRow {
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	return CommitRow{Commit: fmt.Sprintf("%.12s", name(commit.ID)), Subject: oneLine(subject, 80), Author: oneLine(commit.Author, 40)}
}

func (c *comparison) compareCommits(ctx context.Context) error {
	own, other := c.own.Run(), c.other.Run()
	changes, err := c.env.Providers.ChangesBetween(ctx, c.env.Evidence(), other, own, providers.Causes, &c.gaps)
	if err != nil || !changes.Known {
		return err
	}
	switch {
	case own.Commit == other.Commit:
		c.notes = append(c.notes, "Both runs are of the same commit.")
	case changes.Behind > 0:
		c.notes = append(c.notes, fmt.Sprintf("Not listed: %s that only the other run's commit has.", text.Count(changes.Behind, "commit")))
	case len(changes.Commits) == 0:
		c.notes = append(c.notes, "The provider lists no commit between the two.")
	}
	if own.IsPullRequest() {
		c.notes = append(c.notes, "A pull request may have been tested as a merge, with commits of its target that are not listed.")
	}
	var signals []extract.Signal
	for _, finding := range text.First(c.own.diagnosis.Findings, maxClues) {
		if finding.Current() {
			signals = append(signals, finding.Signal)
		}
	}
	clues := compare.CluesOf(signals, c.out.Versions.Count > 0)
	commits := text.Map(changes.Commits, func(commit providers.Commit) CommitRow {
		row := commitRow(commit)
		file, nearness := clues.Nearest(commit.Files)
		row.Suspect, row.nearness = oneLine(file, shortRunes), nearness
		return row
	})
	slices.SortStableFunc(commits, func(a, b CommitRow) int { return cmp.Compare(b.nearness, a.nearness) })
	var byNearness [compare.Named + 1][]string
	for _, file := range changes.Files {
		at := compare.Named - clues.Nearness(file)
		byNearness[at] = append(byNearness[at], file)
	}
	c.out.Commits, c.out.Files = someOf(commits), namesOf(slices.Concat(byNearness[:]...))
	return nil
}
