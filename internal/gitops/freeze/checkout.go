package freeze

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/gitops/runner"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// takeCheckout takes the tree, every file, and the renderings that the graph is made of.
func (c *collection) takeCheckout(ctx context.Context) (graph *kube.Graph, err error) {
	if c.checkout, err = evidence.Open(ctx, c.spool); err != nil {
		return nil, err
	}
	if c.programs, _, err = providers.Decode[evidence.Programs](ctx, c.spool, evidence.ClassPrograms.Of(providers.Resource{})); err != nil {
		return nil, err
	}
	c.held.Path, c.held.Selector, c.held.Revision = c.Dir, c.Selector, revisionOf(ctx, c.Dir)
	var refs []providers.Ref
	for _, file := range c.checkout.Files {
		if file.Withheld != "" {
			c.held.Withheld++
		} else if file.Link == "" {
			refs = append(refs, evidence.FileRef(file.Path))
		}
	}
	c.held.Files = len(refs)
	c.take(ctx, refs...)
	return kube.Load(ctx, c.checkout)
}

// revisionOf is empty for a folder that git does not know, or without git.
func revisionOf(ctx context.Context, dir string) string {
	output, err := runner.Run(ctx, runner.Command{
		Program: "git", Args: []runner.Arg{runner.Fixed("rev-parse", "--verify", "HEAD")}, Dir: dir, Timeout: 10 * time.Second, MaxBytes: 256,
	})
	if err != nil || output.Status != evidence.StatusOK {
		return ""
	}
	return strings.TrimSpace(output.Stdout)
}

// infrastructureRefs names what the installed programs can say of the checkout's top and each folder with .tf files.
func (c *collection) infrastructureRefs() (refs []providers.Ref) {
	var folders []string
	for _, file := range c.checkout.Files {
		if extension := path.Ext(file.Path); file.Digest != "" && (extension == ".tf" || extension == ".tofu") {
			folders = append(folders, path.Dir(file.Path))
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	add := func(wanted bool, program, action, folder string) {
		if ref, err := (cluster.Infrastructure{Program: program, Action: action, Path: folder}).Ref(); wanted && err == nil {
			// The top folder is what a call without a path means, and need have no configuration.
			refs, c.mayFail[ref.Key()] = append(refs, ref), folder == evidence.Root && !slices.Contains(folders, folder)
		}
	}
	for program, installed := range map[string]bool{cluster.OpenTofu: c.programs.OpenTofu, cluster.Terraform: c.programs.Terraform} {
		add(installed, program, cluster.ActionVersion, "")
		add(installed, program, cluster.ActionFormat, evidence.Root)
		add(installed && (c.Validate || c.Plan), program, cluster.ActionValidate, evidence.Root)
		for _, folder := range folders {
			add(installed, program, cluster.ActionFormat, folder)
			add(installed && (c.Validate || c.Plan), program, cluster.ActionValidate, folder)
			// Two plans of one folder would only ask its cloud twice.
			add(installed && c.Plan && (program == cluster.OpenTofu || !c.programs.OpenTofu), program, cluster.ActionPlan, folder)
		}
	}
	if (c.Validate || c.Plan) && !c.programs.OpenTofu && !c.programs.Terraform {
		c.declare(manifest.GapFetchSkipped, "nothing was validated or planned, since neither tofu nor terraform is installed; put one on the PATH")
	}
	if ref, err := (cluster.Graph{Action: cluster.GraphStatus}).Ref(); c.programs.Graphify && err == nil {
		refs = append(refs, ref)
	}
	return refs
}

// checkUnchanged refuses to export files and renderings of two states of the checkout as if they were one.
func (c *collection) checkUnchanged(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	now, err := evidence.Open(ctx, c.Source)
	if err != nil {
		return err
	}
	for _, file := range slices.Concat(now.Files, c.checkout.Files) {
		before, _ := c.checkout.Find(file.Path)
		after, _ := now.Find(file.Path)
		taken := c.spool.taken[evidence.FileRef(file.Path).Key()]
		if before.Digest != after.Digest || before.Link != after.Link || taken != nil && taken.err == nil && taken.entry.Digest != before.Digest {
			return errors.New(file.Path + " changed while the checkout was being collected; collect again when nothing writes to it")
		}
	}
	return nil
}
