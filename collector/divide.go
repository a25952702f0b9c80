package collector

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// phaseRecovered is that of the attempts which stand in for lost ones.
const phaseRecovered = "recovered"

// divide gives each member of the previous snapshot its share. It reads only the attempts of those that need a second look.
func (s *setRun) divide(ctx context.Context, p *previous) error {
	runs, downloads, err := p.snapshot.Runs()
	if err != nil {
		return err
	}
	p.readable = manifest.Operations(runs, func(run *manifest.Run) string { return run.Read })
	p.denied = manifest.Operations(runs, func(run *manifest.Run) string { return run.Refused })
	p.shareOut(runs, downloads)
	for id, own := range p.shares {
		if p.isTrusted && !own.run.Unsettled.Mixed {
			continue
		}
		d, err := s.reopen(p, own)
		if err != nil {
			return err
		}
		s.reassess(ctx, p, d)
		if p.shares[id], err = s.seal(d); err != nil {
			return err
		}
	}
	return nil
}

// shareOut takes a run for each of the header's members, in their order.
func (p *previous) shareOut(runs []*manifest.Run, downloads []json.RawMessage) {
	p.shares = make(map[int64]*share, len(runs))
	for i, run := range runs {
		run.Summary.OK, run.Summary.Cached = 0, run.Summary.OK+run.Summary.Cached
		p.shares[run.BuildID] = &share{Member: p.header.Builds[i], run: run, kept: run.Keys}
	}
	for _, gap := range p.header.IncompleteDetails {
		if gap.Resource != nil && p.shares[gap.Resource.BuildID] != nil {
			own := p.shares[gap.Resource.BuildID]
			own.gaps = append(own.gaps, gap)
		}
	}
	for _, record := range p.header.Running {
		if own := p.shares[record.BuildID]; own != nil {
			own.running = append(own.running, record)
		}
	}
	for _, download := range downloads {
		if own := p.shares[buildOfDownload(download)]; own != nil {
			own.downloads = append(own.downloads, download)
		}
	}
}

// buildOfDownload returns 0 for a report that names no build.
func buildOfDownload(download json.RawMessage) int64 {
	var report struct{ BuildID int64 }
	_ = json.Unmarshal(download, &report)
	return report.BuildID
}

// reopen reads the attempts of a share of the previous snapshot. One whose evidence is damaged has failed.
func (s *setRun) reopen(p *previous, own *share) (*draft, error) {
	d := &draft{share: *own, entries: map[providers.Key][]providers.Entry{}}
	d.gaps = slices.Clone(own.gaps)
	var err error
	if d.attempts, err = p.snapshot.AttemptsOf(own.run); err != nil {
		d.attempts = s.recoverAttempts(p, own)
	}
	for i := range d.attempts {
		a := &d.attempts[i]
		if a.Succeeded() {
			a.Outcome = manifest.Cached
		}
		if a.CacheKey == "" {
			continue
		}
		pages, err := pagesFrom(a.CacheKey, p.snapshot.Entry)
		if err != nil {
			return nil, err
		}
		d.entries[a.CacheKey] = slices.DeleteFunc(pages, func(page providers.Entry) bool { return p.lost[page.Key] })
		if len(d.entries[a.CacheKey]) < len(pages) {
			d.dropGapsOf(*a)
			failLocally(a, fmt.Sprintf("%s was damaged in an earlier version, and has not been fetched again", a.CacheKey))
			d.gaps = append(d.gaps, gapOf(*a))
		}
	}
	d.kept = slices.DeleteFunc(slices.Clone(own.kept), func(key providers.Key) bool { return p.lost[key] })
	return d, nil
}

// failLocally makes an attempt one that the next run tries again.
func failLocally(a *manifest.Attempt, message string) {
	a.Outcome, a.Required, a.Bytes, a.SHA256, a.Skip = manifest.Failed, true, nil, "", nil
	a.Error = &providers.Error{
		Kind: providers.InvalidResponse, Provider: providers.LocalProvider, Operation: a.Operation, Resource: a.Resource, Message: message,
	}
}

// recoverAttempts stands in for attempts that cannot be read, with one for each resource that is held. They cannot
// explain a gap, so a run that has any is collected again.
func (s *setRun) recoverAttempts(p *previous, own *share) (attempts []manifest.Attempt) {
	for _, key := range own.kept {
		// An index that cannot be read fails the export.
		entry, isHeld, _ := p.snapshot.Entry(key)
		if ref := s.resolve(key); isHeld && ref.Class != nil && ref.Page == 0 {
			attempts = append(attempts, s.recoveredAttempt(own, ref, entry))
		}
	}
	if len(own.gaps) > 0 {
		marker := manifest.Attempt{ID: own.AttemptIDPrefix + phaseRecovered, Phase: phaseRecovered, Provider: providers.LocalProvider}
		marker.Operation, marker.Resource.BuildID = "collect", own.BuildID
		failLocally(&marker, "the attempts that explain this build's gaps were damaged in an earlier version")
		attempts = append(attempts, marker)
	}
	return attempts
}

func (s *setRun) recoveredAttempt(own *share, ref providers.Ref, entry providers.Entry) manifest.Attempt {
	step := providers.Step{ID: string(entry.Key), Phase: phaseRecovered, Ref: ref, Optional: entry.Failure != nil}
	if entry.Key == own.run.Record {
		step.ID = s.provider.recordStepID()
	}
	a := newAttempt(step).Attempt
	a.ID, a.Resource.BuildID, a.CacheKey = own.AttemptIDPrefix+a.ID, own.BuildID, entry.Key
	a.StartedAt.Time, a.FinishedAt.Time = entry.FetchedAt, entry.FetchedAt
	if entry.Failure != nil {
		a.Outcome, a.Error = manifest.RecordedFailure, entry.Failure
	} else {
		a.Outcome, a.Bytes = manifest.Cached, new(entry.Size)
	}
	return a
}

// pagesFrom returns the entry of a key, and those of the pages that follow it, as far as they are held.
func pagesFrom(key providers.Key, lookUp func(providers.Key) (providers.Entry, bool, error)) (entries []providers.Entry, _ error) {
	for page := 1; ; page++ {
		entry, held, err := lookUp(key)
		if held {
			entries = append(entries, entry)
		}
		if !entry.More {
			return entries, err
		}
		// The key of a page ends in its number.
		key = key[:strings.LastIndexByte(string(key), '/')+1] + providers.Key(strconv.Itoa(page))
	}
}
