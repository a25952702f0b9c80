package azdo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// New returns Azure DevOps at a site, with the work that its builds send to Helix. Package collect has the collection.
func New(site Site, collection providers.Collection) providers.Collectable {
	return provider{site, &collection}
}

// SiteIn returns the site of Azure DevOps among some providers.
func SiteIn(known providers.Set) Site { return providers.Find[provider](known).Site }

type provider struct {
	Site
	collection *providers.Collection
}

func (p provider) Collection() providers.Collection { return *p.collection }

func (provider) Spec() providers.Spec {
	return providers.Spec{
		Name: Provider, Noun: "build", Classes: slices.Concat(Classes(), helix.Classes()), Record: ClassBuild,
		Forms: "a build's id, or the URL of a build or pull request, on Azure DevOps or the server in " + URLVariable,
	}
}

func (p provider) Locate(ctx context.Context, in providers.Evidence, ask providers.Locator) (providers.Located, error) {
	if failed, ok := p.pullRequestIn(ask.Text); ok {
		return p.latestFailed(ctx, in, failed, ask.Held)
	}
	if id, _ := strconv.ParseInt(strings.TrimPrefix(ask.Text, "#"), 10, 64); id > math.MaxInt32 {
		hint := fmt.Errorf("%d is too large for a build of Azure DevOps; for a run on GitHub give its URL, or repo too", id)
		return providers.Located{}, providers.NotMine{Hint: hint}
	}
	build, err := p.ParseBuild(ask.Text)
	switch {
	case err == nil:
		return providers.Located{Key: ClassBuild.Of(build.IDs()).Key()}, nil
	case p.isOnSite(ask.Text):
		return providers.Located{}, providers.NotMine{Hint: err}
	}
	return providers.Located{}, providers.NotMine{}
}

// Pick implements providers.Picker.
func (p provider) Pick(ctx context.Context, in providers.Evidence, run providers.Locator, part providers.Part) (providers.Picked, error) {
	ofItem := part == providers.Part{Job: part.Job, WorkItem: part.WorkItem, File: part.File} && part != providers.Part{}
	ofLog := part == providers.Part{LogID: part.LogID} && part.LogID != 0
	ofArtifact := part == providers.Part{Artifact: part.Artifact, Member: part.Member} && part.Artifact != "" && part.Member != ""
	if ofItem {
		body, err := helix.OpenPart(ctx, in.Source, part)
		return providers.Picked{Body: body}, err
	}
	if run.Text == "" || !ofLog && !ofArtifact {
		return providers.Picked{}, providers.NotMine{}
	}
	build, err := p.ParseBuild(run.Text)
	if err != nil {
		return providers.Picked{}, err
	}
	reader := Reader{Source: in.Source, BuildRef: build}
	if ofLog {
		log, err := reader.Log(ctx, part.LogID)
		return providers.Picked{Body: log}, err
	}
	artifacts, err := reader.Artifacts(ctx)
	for _, artifact := range artifacts {
		if strings.EqualFold(artifact.Name, strings.TrimSpace(part.Artifact)) {
			return providers.Picked{Archive: new(build.Archive(artifact))}, nil
		}
	}
	return providers.Picked{}, cmp.Or(err, fmt.Errorf("the build has no artifact %.100q; azdo_artifacts lists them", part.Artifact))
}
