package gitignore

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/runner"
)

const (
	gitTimeout      = time.Minute
	maxListingBytes = 256 << 20
)

// errNoAnswer means that git is not installed, or that the folder is in no repository that it could list.
var errNoAnswer = errors.New("git cannot list the folder")

// listing holds the paths that git does not ignore.
type listing map[string]presence

type presence uint8

const (
	absent presence = iota
	// above is a folder with something listed in it.
	above
	// listed is a file, a link, or another repository, which git does not look into.
	listed
)

// askGit lists what is tracked or could be. Asking for that, and not for what is ignored, spares git the walk through
// ignored folders, and withholds a file that appears after the question.
func askGit(ctx context.Context, top, dir string) (listing, error) {
	output, err := runner.Run(ctx, runner.Command{
		Program: "git", Dir: dir, Timeout: gitTimeout, MaxBytes: maxListingBytes,
		Args: []runner.Arg{
			// Git opens a repository that is named whoever owns it, so its config must be given no way to run a program.
			// ls-files runs no hook or filter, which leaves the file monitor and the fetches of a partial clone.
			runner.Option("--git-dir", filepath.Join(top, ".git")), runner.Option("--work-tree", top),
			runner.Fixed("-c", "core.fsmonitor=", "-c", "core.precomposeUnicode=false"),
			runner.Fixed("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
		},
		Env: []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "LC_ALL=C"},
	})
	switch {
	case errors.Is(err, runner.ErrNotInstalled), isNoRepository(output):
		return nil, errNoAnswer
	case err != nil:
		return nil, err
	case output.Status == evidence.StatusTimeout, output.Dropped > 0:
		return nil, errors.New("git ls-files took too long, or listed too much")
	case output.Status != evidence.StatusOK:
		return nil, fmt.Errorf("git ls-files failed: %.300s", strings.ReplaceAll(strings.TrimSpace(output.Stderr), top, "."))
	}
	return parseListing(output.Stdout)
}

func isNoRepository(output evidence.Output) bool {
	return output.Status == evidence.StatusError &&
		(strings.Contains(output.Stderr, "not a git repository") || strings.Contains(output.Stderr, "gitfile"))
}

func parseListing(printed string) (listing, error) {
	kept := listing{}
	for name := range strings.FieldsFuncSeq(printed, func(r rune) bool { return r == 0 }) {
		name = path.Clean(name)
		if name == "." {
			return nil, errNoAnswer // The folder is a submodule that has lost its repository.
		}
		kept[name] = listed
		for dir := path.Dir(name); kept[dir] == absent; dir = path.Dir(dir) {
			kept[dir] = above
		}
	}
	return kept, nil
}
