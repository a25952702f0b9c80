package collector

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hlx/hlx/providers"
)

// defaultWalker collects for a provider that has no Walker. It takes what the provider's reader reads, and the logs
// and archives that the reader names. So replay can give whatever answer the reader gave live.
type defaultWalker struct {
	providers.Walk
	provider provider
	catalog  providers.Catalog
	// reader is nil if the record could not be read.
	reader providers.RunReader
	// recordSource stands in for Open while the record is read.
	recordSource providers.Source
	archives     []providers.Ref
	// failures holds the error of each key that could not be taken.
	failures sync.Map
}

// Open implements providers.Source, with a step for each key. That a resource does not exist is a gap only if the
// reader finds it one.
func (w *defaultWalker) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if w.recordSource != nil {
		return w.recordSource.Open(ctx, key)
	}
	if err := w.take(ctx, key); err != nil {
		return nil, err
	}
	return w.Held.Open(ctx, key)
}

func (w *defaultWalker) take(ctx context.Context, key providers.Key) error {
	ref, err := providers.Resolve(w.provider.spec.Classes, key)
	if err != nil || key == w.Run.Record.Key() {
		return err
	}
	w.Once(taskFor(key), func() {
		fetch := w.Begin(providers.Step{ID: string(key), Phase: w.provider.spec.Name, Ref: ref, MayBeAbsent: true})
		if err := fetch.Take(ctx, key); !fetch.End(ctx, err) {
			w.failures.Store(key, err)
		}
	})
	return w.failureOf(key)
}

// taskFor differs from the key, or the check of a short reply would wait for the task that it runs in.
func taskFor(key providers.Key) string { return "take " + string(key) }

func (w *defaultWalker) failureOf(key providers.Key) error {
	if err, failed := w.failures.Load(key); failed {
		return err.(error)
	}
	return nil
}

func (w *defaultWalker) ReadRecord(ctx context.Context, source providers.Source) (providers.Record, error) {
	w.recordSource = source
	defer func() { w.recordSource = nil }()
	reader, err := w.provider.Open(ctx, evidenceOf(w, w.catalog), w.Run.Record.Key())
	if err != nil {
		return providers.Record{}, err
	}
	w.reader = reader
	run := reader.Run()
	return providers.Record{
		Epoch: run.Epoch, URL: run.URL, Pipeline: run.Pipeline, Status: string(run.Outcome), Result: run.Word,
		Branch: run.Branch, Commit: run.Commit,
	}, nil
}

// FetchEvidence can drop the reader's errors, since the step that met a local one has ended the collection.
func (w *defaultWalker) FetchEvidence(ctx context.Context) {
	if w.reader == nil {
		return
	}
	var gaps providers.Gaps
	jobs, _ := w.reader.Jobs(ctx, providers.Causes, &gaps)
	if w.TestScope != providers.ScopeNone {
		suites, _ := w.reader.Suites(ctx, &gaps)
		for _, suite := range suites {
			w.addArchive(ctx, suite.Archive)
		}
	}
	if slices.ContainsFunc(gaps, func(gap providers.Gap) bool { return gap.Kind == string(providers.NotFound) }) {
		for key := range w.failures.Range {
			w.Require(string(key.(providers.Key)))
		}
	}
	// What the reader itself could not make out has no step that failed.
	if lost := gaps.Unreadable(w.Run.Record); lost != nil {
		step := providers.Step{ID: "unreadable " + string(w.Run.Record.Key()), Phase: w.provider.spec.Name, Ref: w.Run.Record}
		w.Skip(step, providers.GapUnreadable, lost.Message)
	}
	w.fetchLogs(ctx, w.wantedLogs(jobs))
}

// addArchive takes the reports that are named one by one at once, and leaves a whole archive for FetchFiles.
func (w *defaultWalker) addArchive(ctx context.Context, archive *providers.Archive) {
	if archive == nil {
		return
	}
	if archive.Paths == nil {
		w.archives = append(w.archives, archive.File)
	}
	for _, path := range archive.Paths {
		key := archive.Member(path).Key()
		w.Go("", func() {
			if w.take(ctx, key) != nil {
				w.Require(string(key))
			}
		})
	}
}

// wantedLogs also notes the jobs that are still running.
func (w *defaultWalker) wantedLogs(jobs []providers.Job) (logs []*providers.Log) {
	run := w.reader.Run()
	for _, job := range jobs {
		if job.Outcome == providers.Running {
			w.Running(providers.RunningRecord{RecordID: job.ID, Type: string(job.Kind), Name: job.Name, State: job.Word})
		}
		isWanted := w.LogScope == providers.ScopeAll || w.LogScope == providers.ScopeFailed && run.Counts(job.Outcome)
		if isWanted && job.Log != nil {
			logs = append(logs, job.Log)
		}
		logs = append(logs, w.wantedLogs(job.Steps)...)
	}
	return logs
}

func (w *defaultWalker) fetchLogs(ctx context.Context, logs []*providers.Log) {
	for _, log := range logs {
		w.Go("", func() { _ = w.take(ctx, log.Key) })
	}
	w.Wait()
	for _, log := range logs {
		if w.failureOf(log.Key) != nil && !wasNeverWritten(ctx, log) {
			w.Require(string(log.Key))
		}
	}
}

func wasNeverWritten(ctx context.Context, log *providers.Log) bool {
	body, err := log.Open(ctx)
	if err == nil {
		body.Close()
	}
	return errors.Is(err, providers.ErrNoLog)
}

func (w *defaultWalker) FetchFiles(ctx context.Context) bool {
	for _, file := range w.archives {
		s := providers.Step{ID: string(file.Key()), Phase: w.provider.bytesPhase(), Ref: file}
		w.Once(taskFor(file.Key()), func() { w.Download(ctx, s, "test-scope") })
	}
	return false
}
