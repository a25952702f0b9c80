package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers/helix/helixlive"
	"github.com/hlx/hlx/providers/helix/helixtools"
	"github.com/hlx/hlx/providers/helix/login"
	"github.com/hlx/hlx/providers/live"
)

const helixTokenVariable = "HELIX_ACCESS_TOKEN"

func authCommands() []*cli.Command {
	return []*cli.Command{
		{
			Name: "login", Usage: "store a Helix token in git's credential store", Action: signedIn(logIn),
			Description: "Reads the token unseen, or as one line from a pipe. A token that Helix rejects is not stored, and the exit code is still 0.",
			Flags: []cli.Flag{
				plainSwitch("no-browser", "do not open the token page"), plainSwitch("yes", "replace a stored token without asking"),
			},
		},
		{Name: "logout", Usage: "remove the stored Helix token", Action: signedIn(logOut)},
		{
			Name: "auth-status", Usage: "show where the Helix token comes from, and try it",
			Description: "Exits 1 if there is no token, Helix rejects it, or Helix cannot be reached.",
			Flags:       []cli.Flag{jsonFlag("print JSON"), schemaFlag(helixtools.AuthStatusOutput{}, nil)},
			Action:      enveloped(signedIn(helixAuthStatus)),
		},
	}
}

// signedIn makes the action of a command that works on credentials, and so never in replay.
func signedIn(work func(*cli.Context, *helixlive.Credentials, live.Options) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s := settings.Read(os.Getenv)
		providers, err := connect(c, s)
		if err != nil {
			return err
		}
		server := settings.Value(os.Getenv, helixlive.Service.URLVariable)
		return work(c, helixlive.NewCredentials(os.Getenv, server), live.Options{BaseURL: server, UserAgent: providers.UserAgent()})
	}
}

func logIn(c *cli.Context, tokens *helixlive.Credentials, server live.Options) error {
	result, err := login.Dialogue{
		Store: tokens, Server: server,
		NoBrowser: c.Bool("no-browser"), Replace: c.Bool("yes"), In: os.Stdin, Prompts: c.App.ErrWriter,
	}.Run(c.Context)
	switch {
	case err != nil:
		return err
	case result.Rejected:
		printf(c.App.ErrWriter, "Helix rejected the token (401), so it was not stored.")
		return nil
	case !result.Stored:
		printf(c.App.ErrWriter, "The stored token was kept. Answer y, or pass --yes, to replace it.")
		return nil
	case result.Unchecked != nil:
		printf(c.App.ErrWriter, "Warning: the token could not be tried: %s", text.OneLine(result.Unchecked.Error()))
	}
	return printTokenChange(c, "The token is stored.")
}

func logOut(c *cli.Context, tokens *helixlive.Credentials, _ live.Options) error {
	if err := tokens.Forget(c.Context); err != nil {
		return err
	}
	return printTokenChange(c, "No token is stored now.")
}

func printTokenChange(c *cli.Context, change string) error {
	return printText(c.App.Writer, func(s screen) {
		s.line("%s", change)
		if os.Getenv(helixTokenVariable) != "" {
			s.line("%s is still set, and is used before any stored token.", helixTokenVariable)
		}
	})
}

func helixAuthStatus(c *cli.Context, tokens *helixlive.Credentials, server live.Options) error {
	status := tokens.Status(c.Context)
	out := helixtools.AuthStatusOutput{IsAuthenticated: status.Authenticated, Source: "none", Warnings: status.Warnings}
	var failure error
	if status.Authenticated {
		server.Credentials = tokens
		helix, err := helixlive.New(server)
		if err != nil {
			return err
		}
		out.Source, failure = status.Source, helix.Probe(c.Context)
	}
	if failure != nil && c.Bool("json") {
		return failure
	}
	return printer[helixtools.AuthStatusOutput]{
		text: func(s screen, out helixtools.AuthStatusOutput) {
			s.field("Helix token", bold(out.Source))
			for _, warning := range out.Warnings {
				s.field("Warning", warning)
			}
			if out.IsAuthenticated && failure == nil {
				s.field("Status", "not rejected by Helix")
			}
		},
		verdict: func(notes screen, out helixtools.AuthStatusOutput) error {
			if out.IsAuthenticated {
				return failure
			}
			notes.note("Public jobs need no token. For others, run hlx login or set " + helixTokenVariable + ".")
			return exitFailed
		},
	}.print(c, out)
}
