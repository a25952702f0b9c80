package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/providers/folder"
	"github.com/hlx/hlx/providers/folder/disk"
)

// maxExtractedFiles bounds the files whose signals are kept. The less telling are only named.
const maxExtractedFiles = 50

// extraction is what hlx extract says of several files. Each file is in one of its lists, or counted in Unlisted.
type extraction struct {
	Counts extractionCounts `json:"counts"`
	// Tests sums up the reports.
	Tests *extract.TestCounts `json:"tests,omitempty"`
	// Files have a signal or a warning, the most telling first. NotShown are those for which there was no room.
	Files          []extractedFile `json:"files"`
	NotShown       []string        `json:"notShown,omitempty"`
	Unreadable     []unreadFile    `json:"unreadable,omitempty"`
	Skipped        []unreadFile    `json:"skipped,omitempty"`
	WithoutSignals []string        `json:"withoutSignals,omitempty"`
	// Unlisted counts the names that --max-bytes left out.
	Unlisted int `json:"unlisted,omitempty"`
}

type extractionCounts struct {
	WithSignals    int `json:"withSignals"`
	WithoutSignals int `json:"withoutSignals"`
	Unreadable     int `json:"unreadable"`
	Skipped        int `json:"skipped"`
}

type extractedFile struct {
	// Path starts with the argument, and goes on inside a zip as it does inside a folder.
	Path string `json:"path"`
	extract.Result

	rank fileRank
	// repeats means that a file of its rank, or a better, starts with the same failure.
	repeats bool
}

type unreadFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// fileRank says how well a file explains a failure, from the best.
type fileRank int

const (
	rankKnownFailure fileRank = iota
	rankFailure
	rankKnownComplaint
	rankComplaint
	// rankNoFailure has only warnings, tests that passed on retry, or the complaints of a job that passed.
	rankNoFailure
)

func rankOf(r extract.Result) fileRank {
	isLog := r.Format == extract.FormatLog
	if len(r.Signals) == 0 || r.Signals[0].Flaky || isLog && r.Proof == extract.ProofOfPass {
		return rankNoFailure
	}
	hasFailed, isKnown := !isLog || r.Proof == extract.ProofOfFailure, r.Signals[0].Category != extract.CategoryUnknown
	switch {
	case hasFailed && isKnown:
		return rankKnownFailure
	case hasFailed:
		return rankFailure
	case isKnown:
		return rankKnownComplaint
	}
	return rankComplaint
}

// extractor gathers an extraction, and reads no path twice.
type extractor struct {
	extraction
	stdin io.Reader
	seen  map[string]bool
	// firstFailures has the best rank of a file that starts with each signature.
	firstFailures map[string]fileRank
	// failedArguments are those that could not be read at all.
	failedArguments []unreadFile
}

func extractAll(ctx context.Context, paths []string, stdin io.Reader) (*extractor, error) {
	e := &extractor{stdin: stdin, seen: map[string]bool{}, firstFailures: map[string]fileRank{}}
	e.Files = []extractedFile{}
	for _, path := range paths {
		err := e.readArgument(ctx, path)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			e.failedArguments = append(e.failedArguments, unreadFile{path, err.Error()})
		}
	}
	e.Unreadable = slices.Concat(e.failedArguments, e.Unreadable)
	e.Counts.Unreadable, e.Counts.Skipped = len(e.Unreadable), len(e.Skipped)
	return e, nil
}

func (e *extractor) readArgument(ctx context.Context, argument string) error {
	if info, err := os.Stat(argument); argument == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return e.read(argument, func() (extract.Result, error) { return extractFile(ctx, argument, e.stdin) })
	}
	holdsFiles := disk.HoldsFiles(argument)
	pathOf := func(inner string) string {
		if !holdsFiles {
			return filepath.ToSlash(filepath.Clean(argument))
		}
		// A zip's member may have dots for a folder, which must not make it pass for another file.
		return strings.TrimPrefix(filepath.ToSlash(filepath.Clean(argument))+"/"+inner, "./")
	}
	unread, err := disk.Walk(ctx, argument, func(inner string, content io.Reader) error {
		return e.read(pathOf(inner), func() (extract.Result, error) { return extract.Extract(ctx, content) })
	})
	for _, file := range unread {
		switch named := (unreadFile{pathOf(file.Path), file.Reason}); {
		case file.Kind == folder.KindSkipped:
			e.Skipped = append(e.Skipped, named)
		case holdsFiles:
			e.Unreadable = append(e.Unreadable, named)
		default:
			e.failedArguments = append(e.failedArguments, named)
		}
	}
	return err
}

func (e *extractor) read(path string, extractIt func() (extract.Result, error)) error {
	if e.seen[path] {
		return nil
	}
	e.seen[path] = true
	result, err := extractIt()
	if err == nil {
		e.add(extractedFile{Path: path, Result: result, rank: rankOf(result)})
	}
	return err
}

func (e *extractor) add(file extractedFile) {
	if tests := file.Tests; tests != nil {
		sum := cmp.Or(e.Tests, &extract.TestCounts{})
		e.Tests = &extract.TestCounts{Total: sum.Total + tests.Total, Failed: sum.Failed + tests.Failed, Skipped: sum.Skipped + tests.Skipped}
	}
	if len(file.Signals) == 0 {
		e.Counts.WithoutSignals++
	} else {
		e.Counts.WithSignals++
		file.repeats = e.noteFirstFailure(file.Signals[0].Signature, file.rank)
	}
	if len(file.Signals)+len(file.Warnings) == 0 {
		e.WithoutSignals = append(e.WithoutSignals, file.Path)
		return
	}
	e.Files = append(e.Files, file)
	slices.SortStableFunc(e.Files, compareFiles)
	if len(e.Files) > maxExtractedFiles {
		e.Files, e.NotShown = e.Files[:maxExtractedFiles], append(e.NotShown, e.Files[maxExtractedFiles].Path)
	}
}

func (e *extractor) noteFirstFailure(signature string, rank fileRank) (repeats bool) {
	best, seen := e.firstFailures[signature]
	if seen && best <= rank {
		return true
	}
	e.firstFailures[signature] = rank
	return false
}

// compareFiles lets no failure that many files share hide another.
func compareFiles(a, b extractedFile) int {
	switch {
	case a.rank != b.rank, a.repeats == b.repeats:
		return cmp.Compare(a.rank, b.rank)
	case a.repeats:
		return 1
	}
	return -1
}
