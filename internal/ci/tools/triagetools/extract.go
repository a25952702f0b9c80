package triagetools

import (
	"context"
	"errors"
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
	"github.com/hlx/hlx/providers/azdo"
	"github.com/hlx/hlx/providers/helix"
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

var errWhichEvidence = errors.New("give exactly one of: text; run with logId; run with artifactName and memberPath; jobId with workItem")

func (in ExtractInput) read(ctx context.Context, env *tools.Env, read func(io.Reader) error) error {
	if link, err := env.GitHub.LinkOf(ctx, env.Evidence(), env.Locator(in.Run, in.Repo)); err == nil {
		return in.readGitHub(ctx, env, link, read)
	} else if !errors.As(err, new(providers.NotMine)) {
		return err
	}
	ofArtifact, ofItem := in.ArtifactName+in.MemberPath != "", in.JobID+in.WorkItem+in.FileName != ""
	given := slices.DeleteFunc([]bool{in.Text != "", in.LogID != 0, ofArtifact, ofItem}, func(set bool) bool { return !set })
	switch {
	case len(given) != 1:
		return errWhichEvidence
	case in.Text != "":
		return read(strings.NewReader(in.Text))
	case ofItem:
		return in.readItem(ctx, env, read)
	case in.Run == "" || ofArtifact && (in.ArtifactName == "" || in.MemberPath == ""):
		return errWhichEvidence
	}
	build, err := env.Build(in.Run)
	if err != nil {
		return err
	}
	if ofArtifact {
		return in.readMember(ctx, env, build, read)
	}
	log, err := build.Log(ctx, in.LogID)
	return readBody(log, err, read)
}

// heldText is a body as a reader, which knows what the provider left out of it.
type heldText struct {
	io.Reader
	shortfall *providers.Error
}

func readBody(body providers.Body, err error, read func(io.Reader) error) error {
	if err != nil {
		return err
	}
	defer body.Close()
	return read(heldText{providers.NewReader(body), body.Entry().Shortfall})
}

func filesOf(env *tools.Env, archive providers.Archive) *triage.Files {
	return &triage.Files{Archive: archive, Source: env.Source, Scrubber: env.Scrubber()}
}

func (in ExtractInput) readMember(ctx context.Context, env *tools.Env, build azdo.Reader, read func(io.Reader) error) error {
	if err := archive.ValidatePath(in.MemberPath); err != nil {
		return err
	}
	artifacts, err := build.Artifacts(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(artifacts, func(a azdo.Artifact) bool { return strings.EqualFold(a.Name, strings.TrimSpace(in.ArtifactName)) })
	if at < 0 {
		return fmt.Errorf("the build has no artifact %.100q; azdo_artifacts lists them", in.ArtifactName)
	}
	files := filesOf(env, build.Archive(artifacts[at]))
	defer files.Close()
	return files.Read(ctx, in.MemberPath, read)
}

func (in ExtractInput) readItem(ctx context.Context, env *tools.Env, read func(io.Reader) error) error {
	ref, err := helix.ParseJobRef(in.JobID)
	if err != nil {
		return err
	}
	item, err := ref.Item(in.WorkItem)
	if err != nil {
		return err
	}
	job := helix.Reader{Source: env.Source, JobID: ref.JobID}
	if in.FileName != "" {
		ref.FileName = in.FileName
	}
	if ref.FileName == "" {
		console, err := job.Console(ctx, item)
		return readBody(console, err, read)
	}
	file, err := job.File(ctx, item, ref.FileName)
	return readBody(file, err, read)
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
