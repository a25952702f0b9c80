package online

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/gitops/checkout"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/programs"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// Deployment is the live Source of every gitops key. It bypasses the cache: a checkout and a cluster change with no
// sign but their content, and are close at hand.
type Deployment struct {
	// files is nil without a checkout, and noFiles then says why.
	files          *checkout.Source
	noFiles        error
	commands       *programs.Source
	path, selector string
}

// NewDeployment finds the checkout that the settings name, if any, and reads nothing of it. A REPO_PATH that
// names none fails only the calls that need it, since pipelines use that variable for their own ends too.
func NewDeployment(s settings.Settings, secrets []string) *Deployment {
	scrubber := scrub.New(scrub.Options{Credentials: secrets, KeepSecretShapes: s.KeepSecretShapes})
	d := &Deployment{path: s.RepoPath, selector: s.RepoName}
	if s.RepoPath == "" {
		d.noFiles = errors.New("there is no checkout to read; set REPO_PATH to its folder")
	} else if dir, err := checkout.Locate(s.RepoPath, s.RepoName); err != nil {
		d.noFiles = err
	} else {
		d.files, d.path = checkout.New(dir, scrubber), dir
	}
	d.commands = programs.New(programs.Options{Checkout: d.files, Scrubber: scrubber, GraphifyBin: s.GraphifyBin})
	return d
}

// Missing says why there is no checkout, or is nil.
func (d *Deployment) Missing() error { return d.noFiles }

// Checkout describes the Source to tools.
func (d *Deployment) Checkout() tools.Checkout {
	location, _ := filepath.EvalSymlinks(d.path) // A folder that is gone is known by its Path.
	return tools.Checkout{Path: d.path, Location: location, Selector: d.selector, Yields: d.commands.Yields}
}

// Open implements providers.Source.
func (d *Deployment) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	ref, err := providers.Resolve(evidence.Classes(), key)
	if err != nil {
		return nil, err
	}
	switch ref.Class {
	case evidence.ClassTree, evidence.ClassFile, evidence.ClassChart, evidence.ClassKustomization:
		if d.files == nil {
			return nil, d.noFiles
		}
		return d.files.Fetch(ctx, ref)
	}
	return d.commands.Fetch(ctx, ref)
}

// routed is the cache for CI evidence, and the deployment for its own.
type routed struct {
	cache, deployment providers.Source
}

// Open implements providers.Source.
func (r routed) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	if key.Provider() == evidence.Provider {
		return r.deployment.Open(ctx, key)
	}
	return r.cache.Open(ctx, key)
}
