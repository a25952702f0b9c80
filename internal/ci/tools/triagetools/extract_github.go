package triagetools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/github"
)

var errWhichOfRun = errors.New("for GitHub give one of: a job's URL as run; run or repo with jobId; run with artifactName")

func (in ExtractInput) readGitHub(ctx context.Context, env *tools.Env, link github.Link, read func(io.Reader) error) error {
	if in.JobID != "" {
		var err error
		if link.JobID, err = strconv.ParseInt(strings.TrimSpace(in.JobID), 10, 64); err != nil || link.JobID < 1 {
			return fmt.Errorf("%.40q is not the id of a job on GitHub; failing_jobs lists them", in.JobID)
		}
	}
	switch {
	case in.Text+in.WorkItem+in.FileName != "" || in.LogID != 0:
	case in.ArtifactName != "" && in.JobID == "" && link.Run.ID != 0:
		return in.readRunArtifact(ctx, env, link.Run, read)
	case in.ArtifactName+in.MemberPath == "" && link.JobID != 0:
		log, err := github.JobLog(ctx, env.Source, link.Run.Repo, link.JobID)
		return readBody(log, err, read)
	}
	return errWhichOfRun
}

func (in ExtractInput) readRunArtifact(ctx context.Context, env *tools.Env, run github.RunRef, read func(io.Reader) error) error {
	artifacts, err := github.Reader{Source: env.Source, RunRef: run}.Artifacts(ctx)
	if err != nil {
		return err
	}
	artifacts = slices.DeleteFunc(artifacts, func(a github.Artifact) bool { return a.Name != in.ArtifactName && fmt.Sprint(a.ID) != in.ArtifactName })
	if len(artifacts) != 1 {
		return fmt.Errorf("the run has %d artifacts named %.100q; fetch_pipeline_run lists them, and artifactName takes an id too", len(artifacts), in.ArtifactName)
	}
	files := filesOf(env, run.Repo.Archive(artifacts[0]))
	defer files.Close()
	if in.MemberPath != "" {
		return files.Read(ctx, in.MemberPath, read)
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
