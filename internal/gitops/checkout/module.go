package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tfcheck"
	"github.com/hlx/hlx/providers"
)

// CheckModule refuses a run of tofu or terraform that could read a file outside the checkout, or show one that git
// ignores. It gives the run its Allow.
func (s *Source) CheckModule(ctx context.Context, ref providers.Ref, run tfcheck.Run) (tfcheck.Verdict, error) {
	current, err := s.scan(ctx)
	if err != nil {
		return tfcheck.Verdict{}, err
	}
	d, err := s.open()
	if err != nil {
		return tfcheck.Verdict{}, err
	}
	defer d.Close()
	run.Allow = func(path string, access tfcheck.Access) error { return current.allow(d, path, access) }
	verdict, err := tfcheck.Check(ctx, run)
	if err != nil && ctx.Err() == nil {
		err = notRun(ref, err)
	}
	return verdict, err
}

func notRun(ref providers.Ref, why error) error {
	remedy := ""
	if errors.Is(why, errOutside) {
		remedy = "set REPO_PATH to a folder that holds both, or "
	}
	return ref.Errorf(providers.AccessDenied, "%s %s is not run in %s: %v; %srun it yourself",
		ref.Program, ref.Action, ref.Path, why, remedy)
}

func (c *scan) allow(d *disk, path string, access tfcheck.Access) error {
	name, err := d.within(path)
	if err != nil || access == tfcheck.Locate {
		return err
	}
	if info, err := d.Lstat(filepath.FromSlash(name)); err != nil || !info.IsDir() {
		return c.checkShown(name)
	}
	if access != tfcheck.ReadFolder {
		return nil
	}
	if len(c.tree.Under(name)) == 0 {
		return c.checkShown(name)
	}
	return c.checkFolderShown(d, name, map[string]bool{})
}

// checkShown also refuses what is withheld without having been read, such as a link that leads outside.
func (c *scan) checkShown(name string) error {
	if err := c.checkKept(name); err != nil {
		return err
	}
	if listed := c.find(c.tree.Follow(name)); listed.info == nil {
		return errors.New("is withheld, since " + listed.Path + " " + listed.Withheld)
	}
	return nil
}

func (c *scan) checkFolderShown(d *disk, dir string, seen map[string]bool) error {
	if seen[dir] {
		return nil
	}
	seen[dir] = true
	if dir == evidence.Root {
		return errGitData
	}
	for _, file := range c.tree.Under(dir) {
		var err error
		switch {
		case file.Link != "" && len(c.tree.Under(file.Link)) > 0:
			err = c.checkFolderShown(d, file.Link, seen)
		case file.Link != "" || !file.IsIgnored() || !d.isDependency(file.Path):
			err = c.checkShown(file.Path)
		}
		if err != nil {
			return fmt.Errorf("holds %s, which %w", file.Path, err)
		}
	}
	return nil
}

// CheckFormatted refuses a folder in which fmt would follow a link out of the checkout. It walks as fmt does, which
// enters neither a hidden folder nor a link to one.
func (s *Source) CheckFormatted(ref providers.Ref) error {
	d, err := s.open()
	if err != nil {
		return err
	}
	defer d.Close()
	dir, err := d.follow(ref.Path)
	if err != nil {
		return ref.Errorf(providers.AccessDenied, "%s %v", ref.Path, err)
	}
	return fs.WalkDir(d.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		// fmt reports what it cannot list.
		if err != nil || entry.IsDir() && name != dir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if entry.Type()&fs.ModeSymlink == 0 || strings.HasPrefix(entry.Name(), ".") || !tfcheck.IsFormatted(entry.Name()) {
			return nil
		}
		if _, err := d.follow(name); err != nil && !errors.Is(err, errMissing) {
			return notRun(ref, fmt.Errorf("%s is a link that %w", name, err))
		}
		return nil
	})
}
