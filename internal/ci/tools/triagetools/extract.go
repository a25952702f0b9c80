package triagetools

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// ExtractInput is the input of extract_failure_signal. No parameter is a path, since the caller may be remote.
type ExtractInput struct {
	Text         string `json:"text" alias:"content,log,report" doc:"The log or report itself, not a path"`
	Run          string `json:"run" alias:"buildIdOrUrl,buildId,build_id,buildUrl,runId,run_id" doc:"Run or build id, or its URL"`
	Repo         string `json:"repo" alias:"repository" doc:"GitHub owner/name"`
	LogID        int64  `json:"logId" min:"0" doc:"A log of the run"`
	ArtifactName string `json:"artifactName" doc:"An artifact of the run"`
	MemberPath   string `json:"memberPath" doc:"A file in that artifact"`
	JobID        string `json:"jobId" alias:"job_id" doc:"Helix job id or URL, or GitHub job id"`
	WorkItem     string `json:"workItem" doc:"Name, unless the URL has it"`
	FileName     string `json:"fileName" doc:"An upload of the work item; omit for its console"`
	Format       string `json:"format" default:"json" enum:"json,text" doc:"text shows more lines in the same size"`
	MaxBytes     int    `json:"maxBytes" default:"6000" min:"1000" max:"1000000" doc:"Size of the answer"`
}

// Extract handles extract_failure_signal. Its result is a extract.Result, or tools.Text.
func Extract(ctx context.Context, env *tools.Env, in ExtractInput) (any, error) {
	if err := env.AllowFileSearch(); err != nil {
		return nil, err
	}
	var result extract.Result
	err := in.read(ctx, env, func(r io.Reader) (err error) {
		result, err = extract.Extract(ctx, r)
		if held, _ := r.(heldText); held.shortfall != nil {
			result.Warnings = append(result.Warnings, held.shortfall.Message)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case in.Format == formatJSON:
		return fitSignals(result, in.MaxBytes), nil
	}
	return tools.Text(result.Text(in.MaxBytes)), nil
}

func (in ExtractInput) read(ctx context.Context, env *tools.Env, read func(io.Reader) error) error {
	if in.MemberPath != "" {
		if err := archive.ValidatePath(in.MemberPath); err != nil {
			return err
		}
	}
	picked, err := env.Providers.Pick(ctx, env.Evidence(), env.Locator(in.Run, in.Repo), providers.Part{
		HasText: in.Text != "", LogID: in.LogID, Artifact: in.ArtifactName, Member: in.MemberPath,
		Job: in.JobID, WorkItem: in.WorkItem, File: in.FileName,
	})
	switch {
	case err != nil:
		return err
	case picked.Body != nil:
		defer picked.Body.Close()
		return read(heldText{providers.NewReader(picked.Body), picked.Body.Entry().Shortfall})
	case picked.Archive != nil:
		return readMember(ctx, env, *picked.Archive, in.MemberPath, read)
	}
	return read(strings.NewReader(in.Text))
}

// readMember takes an archive's only report if no path is given.
func readMember(ctx context.Context, env *tools.Env, from providers.Archive, path string, read func(io.Reader) error) error {
	files := &triage.Files{Archive: from, Source: env.Source, Scrubber: env.Scrubber()}
	defer files.Close()
	if path != "" {
		return files.Read(ctx, path, read)
	}
	paths, err := files.ReportPaths(ctx)
	if err != nil {
		return err
	}
	if len(paths) != 1 {
		return fmt.Errorf("give memberPath, since the artifact has %d files that may be reports: %.200q", len(paths), text.First(paths, 10))
	}
	return files.Read(ctx, paths[0], read)
}

// heldText is a body as a reader, which knows what the provider left out of it.
type heldText struct {
	io.Reader
	shortfall *providers.Error
}

// fitSignals shortens every signal, and then leaves out the last, until the result is within maxBytes.
func fitSignals(whole extract.Result, maxBytes int) extract.Result {
	if sizeOf(whole) <= maxBytes {
		return whole
	}
	var result extract.Result
	for _, d := range []detail{usualDetail, leanDetail, bareDetail} {
		keep := func(n int) extract.Result { return d.signals(whole, n) }
		n := sort.Search(len(whole.Signals), func(n int) bool { return sizeOf(keep(n+1)) > maxBytes })
		if result = keep(n); n > 0 {
			break
		}
	}
	return result
}

func (d detail) signals(r extract.Result, n int) extract.Result {
	r.Signals, r.Omitted = slices.Clone(r.Signals[:n]), r.Omitted+len(r.Signals)-n
	r.Warnings = append(slices.Clone(r.Warnings), "shortened to fit; raise maxBytes for whole traces and more signals")
	for i := range r.Signals {
		s := &r.Signals[i]
		s.TestName, s.TestClass, s.Message, s.File = d.short(s.TestName), d.short(s.TestClass), d.short(s.Message), d.short(s.File)
		if s.StackTrace, _ = logtext.Clip(s.StackTrace, d.evidence*100); len(s.Quote) > 0 {
			s.StackTrace = ""
		}
		s.Quote = slices.Clone(text.First(s.Quote, 2*d.evidence))
		for j := range s.Quote {
			s.Quote[j].Text = d.short(s.Quote[j].Text)
		}
	}
	return r
}
