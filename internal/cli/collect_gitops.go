package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/fill"
	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/version"
	"github.com/hlx/hlx/internal/gitops/freeze"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

func collectGitOpsCommand() *cli.Command {
	job := &freeze.Job{MaxPods: freeze.DefaultMaxPods}
	return &cli.Command{
		Name: "gitops", Usage: "collect a GitOps checkout, its renderings and, if asked, the cluster's state", ArgsUsage: "[folder, else $REPO_PATH]",
		Description: "Exits 0 if nothing is missing, 2 if the manifest declares gaps (the snapshot is still exported), and 1 on failure.",
		Flags: []cli.Flag{
			textFlag("export", &job.Export, "write the snapshot to `PATH`, a folder or .zip that must not exist"),
			switchFlag("cluster", &job.Cluster, "also ask kubectl, in its current context, and argocd if it is installed"),
			&cli.StringSliceFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "take this `NAMESPACE`, in place of those that the checkout and the context name"},
			switchFlag("all-namespaces", &job.AllNamespaces, "take every namespace"),
			limitFlag("max-pods", &job.MaxPods, "take the descriptions and logs of at most `N` pods, the unhealthy first"),
			switchFlag("validate", &job.Validate, "validate each folder of .tf files, which starts its provider plugins"),
			switchFlag("plan", &job.Plan, "validate and plan each such folder, which runs its providers with your credentials"),
			&cli.StringSliceFlag{Name: "include-key", Usage: "also take the resource with this `KEY`, as a not_in_snapshot error names it"},
			&cli.StringSliceFlag{Name: "transcript", Usage: "also take what the calls in `FILE` read, as far as the other flags allow", TakesFile: true},
			jsonFlag("print the manifest"),
		},
		Action: func(c *cli.Context) error { return collectGitOps(c, job) },
	}
}

func collectGitOps(c *cli.Context, job *freeze.Job) error {
	if err := prepareGitOps(c, job); err != nil {
		return err
	}
	m, err := freeze.Collect(c.Context, *job)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return cmp.Or(m.Encode(c.App.Writer), exitWith(m.ExitCode))
	}
	printCheckout(c.App.Writer, m.Holdings.Checkout)
	printCollection(c.App.Writer, m)
	return exitWith(m.ExitCode)
}

func prepareGitOps(c *cli.Context, job *freeze.Job) error {
	s := readSettings(c)
	if err := refuseInReplay(c, s); err != nil {
		return err
	}
	if s.RepoPath = cmp.Or(c.Args().First(), s.RepoPath); s.RepoPath == "" {
		return fmt.Errorf("%s needs the checkout's folder, as its argument or in REPO_PATH", c.Command.HelpName)
	}
	secrets := online.Secrets(os.Getenv)
	deployment := online.NewDeployment(s, secrets)
	if err := deployment.Missing(); err != nil {
		return err
	}
	job.Dir, job.Selector = deployment.Checkout().Path, deployment.Checkout().Selector
	job.Source, job.Version, job.SecretShapes = deployment, version.String(), !s.KeepSecretShapes
	scrubber := scrub.New(scrub.Options{Credentials: secrets})
	for _, arg := range os.Args[1:] {
		job.Argv = append(job.Argv, scrubber.String(arg))
	}
	if c.NArg() == 0 {
		// The command is repeated to mend a miss, by someone whose REPO_PATH may differ.
		job.Argv = append(job.Argv, job.Dir)
	}
	job.Namespaces = strings.FieldsFunc(strings.ToLower(strings.Join(c.StringSlice("namespace"), ",")), func(c rune) bool { return c == ',' || c == ' ' })
	for _, key := range c.StringSlice("include-key") {
		job.IncludeKeys = append(job.IncludeKeys, providers.Key(strings.TrimSpace(key)))
	}
	calls, err := fill.DeploymentCalls(c.StringSlice("transcript"), warner(c))
	job.Ask = func(ctx context.Context, source providers.Source) { calls.Repeat(ctx, source, deployment.Checkout()) }
	return err
}

func printCheckout(w io.Writer, held *manifest.HeldCheckout) {
	printf(w, "Checkout: %s (%d files, %d more withheld)", strings.TrimSpace(held.Path+" "+held.Revision), held.Files, held.Withheld)
	if held.Context != "" {
		printf(w, "Cluster: %s, namespaces: %s", text.OneLine(held.Context), cmp.Or(strings.Join(held.Namespaces, ", "), "none"))
	}
}
