// Package login asks a person, or a pipe, for a Helix token, tries it and stores it.
package login

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pkg/browser"
	"golang.org/x/term"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/live"
	"github.com/hlx/hlx/providers/live/credentials"
)

// Dialogue is one sign-in.
type Dialogue struct {
	Store *helixlive.Credentials
	// Server is the Helix that is to accept the token. Its Credentials are not used.
	Server live.Options
	// NoBrowser only names the token page, and Replace does not ask before replacing a stored token.
	NoBrowser, Replace bool
	In                 *os.File
	Prompts            io.Writer
}

// Outcome is how a sign-in ended. Its zero value means that the earlier token was kept.
type Outcome struct {
	Stored, Rejected bool
	// Unchecked is why Helix could not be asked about a token that was stored all the same.
	Unchecked error
}

// Run holds the dialogue. Only a 401 keeps a token from being stored.
func (d Dialogue) Run(ctx context.Context) (Outcome, error) {
	lines := bufio.NewScanner(d.In)
	readLine := func() (string, error) {
		lines.Scan()
		return lines.Text(), lines.Err()
	}
	if !d.Replace && d.Store.HasStored(ctx) {
		answer, err := d.ask(ctx, "A Helix token is already stored. Replace it? [y/N] ", readLine)
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return Outcome{}, err
		}
	}
	pasted, err := d.askToken(ctx, readLine)
	token := credentials.CleanToken(pasted)
	if err != nil || token == "" {
		return Outcome{}, cmp.Or(err, errors.New("no token was given, so nothing was stored"))
	}
	d.Server.Credentials = live.Credential{Token: token, Source: "hlx login"}
	server, err := helixlive.New(d.Server)
	if err != nil {
		return Outcome{}, err
	}
	unchecked := server.Probe(ctx)
	if providers.IsKind(unchecked, providers.AccessDenied) {
		return Outcome{Rejected: true}, nil
	}
	err = d.Store.Store(ctx, token)
	return Outcome{Stored: err == nil, Unchecked: unchecked}, err
}

func (d Dialogue) askToken(ctx context.Context, readLine func() (string, error)) (string, error) {
	page := strings.TrimRight(cmp.Or(d.Server.BaseURL, helix.PublicURL), "/") + "/Account/Tokens"
	fmt.Fprintln(d.Prompts, "Create a token at", page)
	terminal := int(d.In.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return d.ask(ctx, "Token: ", readLine)
	}
	// An interrupted read would leave the terminal without echo.
	defer func() { _ = term.Restore(terminal, state) }()
	if !d.NoBrowser {
		// An opener may not return until its browser is closed, and the page has been named in case there is none.
		go func() { _ = browser.OpenURL(page) }()
	}
	defer fmt.Fprintln(d.Prompts)
	return d.ask(ctx, "Token (not shown): ", func() (string, error) {
		typed, err := term.ReadPassword(terminal)
		return string(typed), err
	})
}

// ask gives up when ctx ends. A read of stdin cannot be cancelled, so it is left to end with the process.
func (d Dialogue) ask(ctx context.Context, prompt string, read func() (string, error)) (string, error) {
	fmt.Fprint(d.Prompts, prompt)
	if !term.IsTerminal(int(d.In.Fd())) {
		fmt.Fprintln(d.Prompts)
	}
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
