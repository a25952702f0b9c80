package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// New returns GitHub Actions at a site, which may be Gitea.
func New(site Site) providers.Provider { return provider{site} }

// SiteIn returns the site of GitHub among some providers.
func SiteIn(known providers.Set) Site { return providers.Find[provider](known).Site }

type provider struct{ Site }

func (provider) Spec() providers.Spec {
	return providers.Spec{
		Name: Provider, Noun: "run", Classes: Classes(), Record: ClassRun,
		Forms: "owner/name, or the URL of a run or pull request, on GitHub or the server in " + URLVariable,
	}
}

// Locate takes a repository with no id, or a pull request, for its latest failed run.
func (p provider) Locate(ctx context.Context, in providers.Evidence, ask providers.Locator) (providers.Located, error) {
	if pull, ok := p.pullRequestIn(ask.Text); ok {
		return p.latestFailed(ctx, in, pull)
	}
	link, err := p.linkOf(ctx, in, ask)
	if err != nil || link.Run.ID != 0 {
		return providers.Located{Key: link.Run.Ref().Key()}, err
	}
	latest, err := p.LatestRun(ctx, in, link.Run.Repo, "", true)
	if err != nil {
		return providers.Located{}, err
	}
	if latest.Run == nil {
		return providers.Located{}, fmt.Errorf("%s has no failed run; recent_runs lists its runs", link.Run.Repo)
	}
	link.Run.ID = latest.Run.ID
	return providers.Located{Key: link.Run.Ref().Key(), Caveat: latest.Caveat}, nil
}

// linkOf reads a locator, or returns a providers.NotMine. The run's id is 0 if it names only a repository.
func (s Site) linkOf(ctx context.Context, in providers.Evidence, ask providers.Locator) (link Link, err error) {
	text, repo := strings.TrimSpace(ask.Text), strings.TrimSpace(ask.Repo)
	id, idErr := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64)
	isID := idErr == nil && id > 0
	named, nameErr := ParseRepo(text)
	held, isHeld := heldRepo(ask.Held, id)
	switch {
	case IsRunURL(text):
		link, err = s.ResolveLink(ctx, in, text)
	case nameErr == nil:
		link.Run.Repo = named
	case repo != "" && (isID || text == ""):
		link.Run.ID = id
		link.Run.Repo, err = ParseRepo(repo)
	case repo != "":
		err = errors.New("repo is for GitHub, so run must be the id or URL of a workflow run, or be left out")
	case isID && isHeld:
		link.Run = RunRef{Repo: held, ID: id}
	default:
		return link, providers.NotMine{}
	}
	if err == nil && repo != "" && !strings.EqualFold(repo, link.Run.Repo.String()) {
		err = fmt.Errorf("run is in %s, and repo names another repository; leave repo out", link.Run.Repo)
	}
	return link, err
}

// heldRepo returns the repository that a bare id means in a snapshot: that of the run with the id, or else the only
// one, if there is nothing else that the id could be of.
func heldRepo(held []providers.Key, id int64) (repo Repo, ok bool) {
	repos, hasOthers, hasID := map[Repo]bool{}, false, false
	for _, key := range held {
		ref, other := ClassRun.Parse(key)
		switch {
		case other != nil && strings.HasSuffix(string(key), fmt.Sprint("/", id)):
			return Repo{}, false
		case other != nil:
			hasOthers = true
		case !hasID:
			repo, hasID = RepoOf(ref.Resource), ref.RunID == id
			repos[repo] = true
		}
	}
	return repo, hasID || len(repos) == 1 && !hasOthers
}

// Pick implements providers.Picker.
func (p provider) Pick(ctx context.Context, in providers.Evidence, run providers.Locator, part providers.Part) (providers.Picked, error) {
	link, err := p.linkOf(ctx, in, run)
	if err != nil {
		return providers.Picked{}, err
	}
	if part.Job != "" {
		link.JobID, err = strconv.ParseInt(strings.TrimSpace(part.Job), 10, 64)
		if err != nil || link.JobID < 1 {
			return providers.Picked{}, fmt.Errorf("%.40q is not the id of a job on GitHub; failing_jobs lists them", part.Job)
		}
	}
	switch {
	case part == providers.Part{Job: part.Job} && link.JobID != 0:
		log, err := JobLog(ctx, in.Source, link.Run.Repo, link.JobID)
		return providers.Picked{Body: log}, err
	case part == providers.Part{Artifact: part.Artifact, Member: part.Member} && part.Artifact != "" && link.Run.ID != 0:
		return Reader{Source: in.Source, RunRef: link.Run}.pickArtifact(ctx, part.Artifact)
	}
	return providers.Picked{}, errors.New("for GitHub give one of: a job's URL as run; run or repo with jobId; run with artifactName")
}

func (r Reader) pickArtifact(ctx context.Context, name string) (providers.Picked, error) {
	artifacts, err := r.Artifacts(ctx)
	artifacts = slices.DeleteFunc(artifacts, func(a Artifact) bool { return a.Name != name && fmt.Sprint(a.ID) != name })
	if err != nil || len(artifacts) != 1 {
		return providers.Picked{}, cmp.Or(err, fmt.Errorf(
			"the run has %d artifacts named %.100q; fetch_pipeline_run lists them, and artifactName takes an id too", len(artifacts), name))
	}
	return providers.Picked{Archive: new(r.Repo.Archive(artifacts[0]))}, nil
}
