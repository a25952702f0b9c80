package helixlive

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hlx/hlx/providers/live/credentials"
)

const gitTimeout = 10 * time.Second

var (
	errNoGit     = errors.New("git is not on PATH")
	errNotStored = errors.New("git credential holds no token")
)

// gitEntry is one password in git's credential store.
type gitEntry struct{ url, user string }

// gitFailure is a run of git that ended by itself with an error.
type gitFailure struct{ complaint string }

func (f gitFailure) Error() string {
	return "git credential failed (" + credentials.Brief(f.complaint) + ")"
}

func (e gitEntry) fill(ctx context.Context) (string, error) {
	output, err := e.run(ctx, "fill", "")
	// With prompts turned off, failing is how git says that it has nothing.
	if err != nil && !errors.As(err, new(gitFailure)) {
		return "", err
	}
	for line := range strings.Lines(output) {
		if password, ok := strings.CutPrefix(line, "password="); ok && credentials.CleanToken(password) != "" {
			return credentials.CleanToken(password), nil
		}
	}
	return "", errNotStored
}

// run gives the entry to `git credential` on its standard input, where other users cannot see the password.
func (e gitEntry) run(ctx context.Context, action, password string) (string, error) {
	server, err := url.Parse(e.url)
	if err != nil || server.Host == "" {
		return "", errors.New("HLX_HELIX_URL is not an absolute URL")
	}
	input := fmt.Sprintf("protocol=%s\nhost=%s\nusername=%s\n", server.Scheme, strings.ToLower(server.Host), e.user)
	if password != "" {
		input += "password=" + password + "\n"
	}
	limited, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	git := exec.CommandContext(limited, "git", "credential", action)
	git.Stdin = strings.NewReader(input + "\n")
	// An empty GIT_ASKPASS also overrides core.askPass and SSH_ASKPASS.
	git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never")
	// A helper's daemon can keep the pipes open after git has gone.
	git.WaitDelay = 200 * time.Millisecond
	output, err := git.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return string(output), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", fmt.Errorf("git credential gave no answer in %s", gitTimeout)
	case errors.Is(err, exec.ErrNotFound):
		return "", errNoGit
	case exited && password != "":
		return "", gitFailure{strings.ReplaceAll(string(exit.Stderr), password, "***")}
	case exited:
		return "", gitFailure{string(exit.Stderr)}
	}
	return "", fmt.Errorf("run git: %w", err)
}
