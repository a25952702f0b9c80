package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/internal/text"
)

// checkDaemon tries what the daemon needs of this user and machine. It makes no request and leaves nothing behind, so
// it can run beside a daemon.
func checkDaemon(c *cli.Context, config daemon.Config) error {
	printShard(c.App.Writer, config)
	printDaemonPlan(c.App.Writer, config)
	printf(c.App.Writer, "The config is valid.")
	s := daemonSettings(c, config)
	for _, warning := range s.Warnings {
		printf(c.App.ErrWriter, "Warning: %s", warning)
	}
	_, _, err := newCollector(c, s, config.Allowed...)
	if err := errors.Join(err, errors.Join(tryFolders(s, config.Jobs)...)); err != nil {
		return err
	}
	printf(c.App.Writer, "Its folders can be used.")
	return nil
}

// tryFolders tries each folder that the daemon writes.
func tryFolders(s settings.Settings, jobs []daemon.Job) (problems []error) {
	// Of the errors for one setting the first says enough.
	note := func(role, setting string, errs ...error) {
		if err := cmp.Or(errs...); err != nil {
			problems = append(problems, fmt.Errorf("%s cannot be kept: %w; let this user write there, or change %s", role, err, setting))
		}
	}
	cache := settings.Layout(s.CacheDir)
	note("the cache", "cacheDir", store.Probe(cache.Partitions, 1), store.Probe(cache.Scratch, 0), store.Probe(cache.Checkpoints, 0))
	switch {
	case s.NoFileSearch:
	case s.DataDir == "":
		problems = append(problems, errors.New("history has no folder, since this user has no home; set HLX_DATA_DIR"))
	default:
		note("history", "HLX_DATA_DIR", store.Probe(filepath.Join(s.DataDir, "history"), 2))
	}
	for _, job := range jobs {
		note("the export of job "+job.Name, "its export", store.Probe(job.Export, 0), store.Probe(job.StateDir(), 0))
	}
	return problems
}

func printDaemonPlan(w io.Writer, config daemon.Config) {
	const runsShown = 3
	for _, job := range config.Jobs {
		var runs []string
		for at := time.Now(); len(runs) < runsShown; {
			at = job.Schedule.Next(at)
			runs = append(runs, timeOrNever(at))
		}
		printf(w, "%s: %s", job.Name, job.Schedule)
		printf(w, "  Next runs: %s", strings.Join(runs, ", "))
		printf(w, "  Collects:  %s", job.Describe())
		printf(w, "  Export:    %s", job.Export)
		printf(w, "  Keeps:     %s", describeRetention(job.Retention))
	}
}

func describeRetention(keep daemon.Retention) string {
	var bounds []string
	if keep.Count > 0 {
		bounds = append(bounds, fmt.Sprintf("at most %d versions", keep.Count))
	}
	if keep.Age > 0 {
		bounds = append(bounds, fmt.Sprintf("none older than %s", keep.Age))
	}
	if keep.Bytes > 0 {
		bounds = append(bounds, fmt.Sprintf("at most %s", text.ByteSize(keep.Bytes)))
	}
	return cmp.Or(strings.Join(bounds, ", "), "every version")
}
