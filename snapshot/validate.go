package snapshot

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// maxListedProblems keeps the report of a ruined snapshot readable.
const maxListedProblems = 100

// Report is the result of a validation.
type Report struct {
	Valid bool   `json:"valid"`
	Path  string `json:"path"`
	// ID and FormatVersion are the manifest's, if that could be read.
	ID            string `json:"id,omitempty"`
	FormatVersion int    `json:"formatVersion,omitempty"`
	// Errors lists the first hundred of ErrorCount.
	Errors           []*Problem `json:"errors"`
	ErrorCount       int        `json:"errorCount"`
	Warnings         []*Problem `json:"warnings"`
	Keys             int64      `json:"keys"`
	Bodies           int64      `json:"bodies"`
	RecordedFailures int64      `json:"recordedFailures"`
	RawBytes         int64      `json:"rawBytes"`
}

// Validate checks every byte of a snapshot folder or bundle. What is wrong goes in the report; the error is only
// that of a cancelled context.
func Validate(ctx context.Context, path string, options Options) (*Report, error) {
	v := newValidator(path)
	err := viaLatest(path, func(target string) error {
		v = newValidator(path)
		if v.fail(target, v.checkAt(ctx, target, options)); v.report.ErrorCount > 0 {
			return v.report.Errors[0]
		}
		return nil
	})
	v.fail(path, err)
	slices.SortStableFunc(v.report.Errors, func(a, b *Problem) int { return strings.Compare(string(a.Key), string(b.Key)) })
	v.report.Valid = v.report.ErrorCount == 0 && ctx.Err() == nil
	return v.report, ctx.Err()
}

type validator struct {
	mu     sync.Mutex
	report *Report
}

func newValidator(path string) *validator {
	return &validator{report: &Report{Path: path, Errors: []*Problem{}, Warnings: []*Problem{}}}
}

func (v *validator) checkAt(ctx context.Context, path string, options Options) error {
	discard := func() error { return nil }
	defer func() { _ = discard() }()
	// The bundle itself must be judged, and not an earlier copy of it.
	dir, err := locate(path, func() (string, error) {
		bundles, err := bundleDir(options)
		if err != nil {
			return "", err
		}
		scratch, err := store.NewScratch(bundles, unpackingPrefix)
		if err != nil {
			return "", cannotUnpack(err)
		}
		discard = scratch.Remove
		return scratch.Path, unpackBundle(path, scratch.Path)
	})
	if err != nil {
		return err
	}
	s, err := withHeader(dir)
	if err != nil {
		return problemOf(ManifestName, err)
	}
	v.check(ctx, s, options)
	return nil
}

func (v *validator) fail(name string, err error) {
	if err == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	problem := problemOf(name, err)
	if slices.ContainsFunc(v.report.Errors, func(known *Problem) bool { return *known == *problem }) {
		return
	}
	if v.report.ErrorCount++; v.report.ErrorCount <= maxListedProblems {
		v.report.Errors = append(v.report.Errors, problem)
	}
}

func (v *validator) check(ctx context.Context, s *Snapshot, options Options) {
	contents := s.header.Snapshot.Contents
	v.report.ID, v.report.FormatVersion = contents.ID, contents.FormatVersion
	v.warnOfGaps(s.header)
	isSpared := map[string]bool{}
	for _, file := range RequiredFiles(contents)[1:] {
		if isSpared[file.Name] = options.IsKnownSound != nil && options.IsKnownSound(file); !isSpared[file.Name] {
			v.fail(file.Name, checkDigest(s.dir, file.Name, file))
		}
	}
	defer s.Close()
	if err := s.openFiles(); err != nil {
		v.fail(IndexName, err)
		v.fail(IndexName, checkDigest(s.dir, IndexName, contents.Index))
		return
	}
	v.checkEntries(ctx, s, isSpared)
	v.fail(ManifestName, v.checkAttempts(s))
	v.fail(IndexName, v.checkRuns(ctx, s, isSpared))
	v.checkDerived(ctx, s, options.Derivers)
}

// checkDerived takes a missing file for a mere loss of speed, since users may delete them and the first release drops them.
func (v *validator) checkDerived(ctx context.Context, s *Snapshot, derivers []Deriver) {
	for _, file := range DerivedFiles(s.header.Snapshot.Contents) {
		err := checkDigest(s.dir, file.Name, file)
		if err != nil && problemOf(file.Name, err).Code != CodeMissingFile {
			v.fail(file.Name, derivedProblem(problemOf(file.Name, err).Message))
		}
	}
	for _, deriver := range derivers {
		if v.report.ErrorCount > 0 {
			return
		}
		if err := deriver.Check(ctx, s); err != nil && ctx.Err() == nil {
			v.fail(derivedFolder, derivedProblem(err.Error()))
		}
	}
}

func derivedProblem(message string) *Problem {
	return &Problem{Code: CodeDamaged, Message: message, Remedy: "delete the folder " + derivedFolder + ", which only saves time, or " + fetchAgain}
}

func (v *validator) warnOfGaps(header manifest.Header) {
	if gaps := header.IncompleteDetails; len(gaps) > 0 {
		v.report.Warnings = append(v.report.Warnings, &Problem{
			Code: CodeIncomplete, Message: fmt.Sprintf("the collection declared gaps: %d, the first being %.40q", len(gaps), gaps[0].Code),
			Remedy: "list them with hlx snapshot info; if collecting again can close them, the manifest's recovery is the command",
		})
	}
}

// checkEntries decodes each distinct body, but those in the packs that are spared, and recomputes the id.
func (v *validator) checkEntries(ctx context.Context, s *Snapshot, isSpared map[string]bool) {
	var bodies errgroup.Group
	bodies.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	defer bodies.Wait() //nolint:errcheck // its tasks report through v
	id, seen, packs := newIdentity(), map[string]bool{}, s.Packs()
	claimed := make([]int64, len(packs))
	for item, err := range s.scan("", withBases) {
		if err != nil || ctx.Err() != nil {
			v.fail(IndexName, err)
			return
		}
		if _, err := providers.ParseKey(string(item.entry.Key)); err != nil {
			v.fail(IndexName, err)
		}
		id.add(item.entry)
		v.report.Keys++
		v.report.RawBytes += item.entry.Size
		if item.entry.Failure != nil {
			v.report.RecordedFailures++
		} else if !seen[item.entry.Digest] {
			seen[item.entry.Digest] = true
			v.report.Bodies++
			// Bodies that shared frames could make a small pack take for ever to check.
			pack := packs[item.pack]
			if claimed[item.pack] += item.record.StoredSize(); claimed[item.pack] > pack.Bytes-int64(len(packMagic)) {
				v.fail(IndexName, damaged("%s names more frames than %s holds", IndexName, pack.Name))
				return
			}
			if isSpared[pack.Name] {
				continue
			}
			bodies.Go(func() error {
				body := s.body(item)
				v.fail(pack.Name, body.Verify())
				return body.Close()
			})
		}
	}
	v.fail(IndexName, v.compareTotals(id.String(), s.header.Snapshot.Contents))
}

func (v *validator) compareTotals(id string, said manifest.Contents) error {
	if id != said.ID {
		return damaged("the keys and bodies give the id %.12s, and the manifest says %.12s", id, said.ID)
	}
	if r := v.report; r.Keys != said.Keys || r.RecordedFailures != said.RecordedFailures || r.RawBytes != said.RawBytes {
		return damaged("the snapshot holds %d keys, %d recorded failures and %d bytes, and the manifest says %d, %d and %d",
			r.Keys, r.RecordedFailures, r.RawBytes, said.Keys, said.RecordedFailures, said.RawBytes)
	}
	return nil
}

// checkAttempts reads the manifest to its end, and makes sure that what it says was kept is there.
func (v *validator) checkAttempts(s *Snapshot) error {
	_, err := s.walkManifest(func(attempt manifest.Attempt) { v.checkAttempt(s, attempt) })
	return err
}

// checkRuns does the same for the runs of format 2, but those whose attempts are in a file that is spared.
func (v *validator) checkRuns(ctx context.Context, s *Snapshot, isSpared map[string]bool) error {
	runs, err := s.storedRuns()
	files := attemptsFiles(s.header.Snapshot.Contents)
	claimed := make([]int64, len(files))
	for _, run := range runs {
		file := files[run.Place.File]
		// Runs that shared a frame could make a small file take for ever to check.
		claimed[run.Place.File] += run.Place.Bytes
		if claimed[run.Place.File] > file.Bytes {
			return damaged("%s names more attempts than %s holds", IndexName, file.Name)
		}
		if isSpared[file.Name] || ctx.Err() != nil {
			continue
		}
		attempts, err := s.AttemptsOf(run)
		v.fail(file.Name, err)
		for _, attempt := range attempts {
			v.checkAttempt(s, attempt)
		}
		for _, key := range run.Keys {
			if _, isHeld, err := s.Entry(key); !isHeld && err == nil {
				v.fail(IndexName, problemOfKey(key, errors.New("a run has it, and the index lacks it")))
			}
		}
	}
	return err
}

func (v *validator) checkAttempt(s *Snapshot, attempt manifest.Attempt) {
	if attempt.CacheKey == "" || !attempt.Succeeded() {
		return
	}
	if entry, isHeld, err := s.Entry(attempt.CacheKey); err != nil || !isHeld || entry.Failure != nil {
		v.fail(ManifestName, problemOfKey(attempt.CacheKey, errors.New("the manifest says that it was collected, and the index lacks it")))
	}
}
