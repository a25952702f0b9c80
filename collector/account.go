package collector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// buildManifest accounts for one run. stopped is why the fetching ended early, if it did.
func (c *collection) buildManifest(f *fetcher, stopped error) *manifest.Manifest {
	m := c.newManifest("collect", Command(c.provider.spec))
	m.ManifestID = strings.Replace(c.started.UTC().Format("20060102150405.000"), ".", "", 1) + "-" + text.RandomHex(16)
	m.Source, m.Running, m.ByteDownloads = placeOf(f.target.Record), f.running, f.downloads
	source, record := m.Source, f.record
	source.BuildID, source.BuildURL = f.target.Number, f.url()
	source.DefinitionID, source.DefinitionName = record.PipelineID, record.Pipeline
	source.Status, source.Result, source.SourceBranch, source.SourceVersion = record.Status, record.Result, record.Branch, record.Commit
	if len(m.ByteDownloads) > 0 {
		m.SchemaVersion = 2
	}
	if hard, ok := errors.AsType[hardError](stopped); ok {
		a := newAttempt(providers.Step{ID: "collector.hard_error", Phase: "collector", Ref: folded(f.target.Record), Operation: "collect"})
		a.Required, a.Provider = false, providers.LocalProvider
		a.Error = &providers.Error{Kind: providers.TransportError, Provider: a.Provider, Operation: a.Operation, Message: hard.Error()}
		f.addAttempt(a, manifest.Failed)
	}
	m.Attempts, m.IncompleteDetails = f.account()
	c.summarize(m, stopped)
	return m
}

func (f *fetcher) url() string { return cmp.Or(f.target.URL, f.record.URL) }

// account returns the attempts in order, and its gaps with those of the attempts first.
func (f *fetcher) account() (attempts []manifest.Attempt, gaps []manifest.Gap) {
	for _, a := range f.attempts {
		a.Required = a.Required || f.required[a.ID]
		attempts = append(attempts, a.Attempt)
	}
	slices.SortFunc(attempts, func(a, b manifest.Attempt) int {
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(a.ParentID, b.ParentID), cmp.Compare(a.ID, b.ID))
	})
	for _, a := range attempts {
		if !a.Required || a.Succeeded() || a.Skip != nil && a.Skip.Kind == providers.SkipPolicyExcluded {
			continue
		}
		// If the build cannot be read, that explains the rest.
		gaps = append(gaps, gapOf(a))
		if a.ID == f.provider.recordStepID() {
			gaps[0], gaps[len(gaps)-1] = gaps[len(gaps)-1], gaps[0]
		}
	}
	slices.SortStableFunc(f.gaps, func(a, b manifest.Gap) int { return cmp.Compare(a.Code, b.Code) })
	return attempts, append(gaps, f.gaps...)
}

// summarize completes a manifest that has its attempts and their gaps.
func (c *collection) summarize(m *manifest.Manifest, stopped error) {
	if hard, ok := errors.AsType[hardError](stopped); ok {
		m.IncompleteDetails = slices.Insert(m.IncompleteDetails, 0, manifest.Gap{Code: manifest.GapHardError, Message: hard.Error()})
	} else if stopped != nil {
		m.IncompleteDetails = slices.Insert(m.IncompleteDetails, 0, manifest.Gap{
			Code: manifest.GapCancelled, Message: fmt.Sprintf("the collection stopped early (%v); what it had not yet learned of is not listed", stopped),
		})
	}
	m.CompletedAt, m.Summary = providers.Time{Time: time.Now()}, manifest.Summarize(m.Attempts)
	for _, run := range m.Runs {
		m.Summary = m.Summary.Plus(run.Summary)
	}
	m.Command.Options, m.Policy = withDefaults(c.options()), c.policy(m)
	c.judge(m)
	if hard, ok := errors.AsType[hardError](stopped); ok && errors.As(hard.error, new(refusedQuery)) {
		m.Recovery = nil
	}
	for _, a := range m.Attempts {
		a.OfferRecovery(m.Recovery)
	}
}

// judge derives the verdict from the gaps.
func (c *collection) judge(m *manifest.Manifest) {
	m.Complete, m.ExitCode = len(m.IncompleteDetails) == 0, c.exitCode(m.IncompleteDetails)
	if m.Recovery == nil && slices.ContainsFunc(m.IncompleteDetails, isResumable) {
		m.Recovery = c.recovery(m.Command)
	}
}

func (c *collection) exitCode(gaps []manifest.Gap) int {
	switch {
	case slices.ContainsFunc(gaps, manifest.Gap.Fatal):
		return manifest.ExitFailed
	case slices.ContainsFunc(gaps, func(gap manifest.Gap) bool { return !c.Policy.AllowIncomplete || !gap.Tolerated() }):
		return manifest.ExitIncomplete
	}
	return manifest.ExitComplete
}

func isResumable(gap manifest.Gap) bool { return !gap.IsFlaw() }

func (c *collection) recovery(command manifest.Command) *providers.Recovery {
	if len(command.Argv) == 0 {
		return nil
	}
	argv := slices.DeleteFunc(command.Without("export", "cache-dir", "manifest"), func(arg string) bool {
		return arg == "--allow-large" || isResumeFlag(arg)
	})
	argv = append(argv, "--allow-large", "--resume", "--cache-dir", fileio.Absolute(c.CacheDir), "--manifest", c.ManifestPath)
	if c.Export != "" {
		argv = append(argv, "--export", manifest.ResumedPath(c.Export, text.RandomHex(16)))
	}
	return providers.NewRecovery("resume", argv)
}

func isResumeFlag(arg string) bool {
	return arg == "--resume" || arg == "-resume" || strings.HasPrefix(arg, "--resume=")
}

// gapOf returns what is missing for an attempt that is required and did not succeed.
func gapOf(a manifest.Attempt) manifest.Gap {
	gap := manifest.Gap{Code: manifest.GapFetchFailed, Operation: a.Operation, Resource: &manifest.GapResource{Resource: a.Resource}}
	switch {
	case a.Skip == nil:
		gap.Message = a.Error.Message
	case a.Skip.Kind == providers.SkipTestAttachmentLimit || a.Skip.Kind == providers.SkipTestResultLimit:
		gap.Code, gap.Message = a.Skip.Kind, a.Skip.Message
	default:
		gap.Code, gap.Message = manifest.GapFetchSkipped, a.Skip.Message
	}
	return gap
}
