package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/ci/knownissues"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/server"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "serve the tools and the dashboard to a team over HTTP",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "addr", Value: "127.0.0.1:3001", Usage: "listen on `HOST:PORT`; beyond loopback, callers need a token"},
			pathFlag("snapshot", "answer from the snapshot at `PATH`, or follow a daemon's latest, in place of $HLX_EVAL_SNAPSHOT"),
			&cli.StringFlag{Name: "public-url", Usage: "the `URL` at which callers reach the server, such as a proxy's"},
			&cli.StringSliceFlag{Name: "allow-host", Usage: "also answer to this host `NAME`"},
			&cli.StringSliceFlag{Name: "allow-origin", Usage: "let web pages of this `ORIGIN` call the server"},
			pathFlag("tls-cert", "serve https with the PEM certificate in `FILE`"),
			pathFlag("tls-key", "the PEM key of that certificate, in `FILE`"),
			&cli.StringFlag{Name: "oauth-issuer", Usage: "accept access tokens from the OpenID provider at `URL`"},
			&cli.StringFlag{Name: "oauth-audience", Usage: "the `AUDIENCE` that those tokens must have", DefaultText: "the public URL of /mcp"},
			&cli.StringFlag{Name: "oauth-scope", Usage: "a `SCOPE` or role that those tokens must have, as clients ask for it"},
			plainSwitch("public-dashboard", "let anyone view the dashboard; everything else still needs a token"),
			plainSwitch("allow-anonymous", "on loopback, admit callers without a token although tokens exist"),
			plainSwitch("require-own-credentials", "never use the server's provider credentials for a caller"),
			&cli.IntFlag{Name: "rate-limit", Value: 1200, Usage: "allow each caller `N` requests a minute, or 0 for any number"},
			&cli.StringFlag{Name: "min-client-version", Usage: "refuse an hlx older than `VERSION`"},
			&cli.StringFlag{Name: "call-timeout", Value: "10m", Usage: "stop a call after `DURATION`"},
			pathFlag("audit-log", "append the audit lines to `FILE` in place of stderr"),
			pathFlag("daemon-config", "show the jobs of the daemon's config `FILE` on the dashboard"),
			toolsetsFlag(), knownIssuesFlag(), cacheDirFlag(),
		},
		Before: func(c *cli.Context) error {
			if c.Args().Present() {
				return errors.New("hlx serve takes only flags; name a snapshot with --snapshot, and an address with --addr")
			}
			return nil
		},
		Action: serve,
	}
}

func serve(c *cli.Context) error {
	options, err := serverOptions(c)
	if err != nil {
		return err
	}
	if path := c.String("daemon-config"); path != "" {
		// Read for each page, since the daemon can reload it.
		options.Jobs = func() (daemon.Status, error) {
			config, err := daemon.Load(path, online.Known())
			return daemon.ReadStatus(config.Jobs, time.Now()), err
		}
		if _, err := options.Jobs(); err != nil {
			return fmt.Errorf("--daemon-config: %w", err)
		}
	}
	if path := c.String("audit-log"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return fmt.Errorf("--audit-log: %w", err)
		}
		defer file.Close()
		options.Audit = file
	}
	listening, err := server.Listen(c.Context, options)
	if err != nil {
		return err
	}
	return listening.Serve()
}

func serverOptions(c *cli.Context) (options server.Options, err error) {
	s := readSettings(c)
	s.Snapshot = cmp.Or(c.String("snapshot"), s.Snapshot)
	if err := s.MakeAbsolute(); err != nil {
		return options, err
	}
	text := func(flag string) string { return strings.TrimSpace(c.String(flag)) }
	options = server.Options{
		Settings: s, Getenv: os.Getenv, Version: version.String(),
		Addr: text("addr"), TLSCert: c.String("tls-cert"), TLSKey: c.String("tls-key"),
		PublicURL: text("public-url"), Hosts: c.StringSlice("allow-host"), Origins: c.StringSlice("allow-origin"),
		OAuth:          server.OAuth{Issuer: text("oauth-issuer"), Audience: text("oauth-audience"), Scope: text("oauth-scope")},
		AllowAnonymous: c.Bool("allow-anonymous"), PublicDashboard: c.Bool("public-dashboard"),
		RequireOwnCredentials: c.Bool("require-own-credentials"),
		RateLimit:             c.Int("rate-limit"), MinClientVersion: text("min-client-version"),
		Audit: c.App.ErrWriter, Log: func(format string, args ...any) { printf(c.App.ErrWriter, format, args...) },
	}
	if options.RateLimit < 0 {
		return options, errors.New("--rate-limit must be a number of requests, or 0 for no limit")
	}
	if options.CallTimeout, err = settings.ParseDuration(text("call-timeout")); err != nil || options.CallTimeout == 0 {
		return options, fmt.Errorf("--call-timeout: %w", cmp.Or(err, errors.New("it must be longer than 0")))
	}
	options.Toolsets = cmp.Or(inherited(c, "toolsets"), s.Toolsets)
	_, err = knownissues.Path(s.KnownIssues).Load()
	return options, err
}
