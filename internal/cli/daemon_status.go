package cli

import (
	"cmp"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/collector/daemon"
	"github.com/hlx/hlx/internal/text"
)

func daemonStatusCommand() *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show how each job is doing, whether or not a daemon is running",
		Description: "Exits 1 if a job is stale.",
		Flags:       []cli.Flag{configFlag(), shardFlag(), jsonFlag("print the status as JSON"), schemaFlag(daemon.Status{}, nil)},
		Action:      showDaemonStatus,
	}
}

func showDaemonStatus(c *cli.Context) error {
	config, err := loadConfig(c)
	if err != nil {
		return err
	}
	status := daemon.ReadStatus(config.Jobs, time.Now())
	err = show(c, status, func() {
		printShard(c.App.Writer, config)
		for _, job := range status.Jobs {
			printJobStatus(c.App.Writer, job)
		}
	})
	if err == nil && !status.OK {
		return exitFailed
	}
	return err
}

func printJobStatus(w io.Writer, job daemon.JobStatus) {
	verdict := "ok"
	if job.Stale {
		verdict = "STALE"
	}
	printf(w, "%s: %s", job.Name, verdict)
	printf(w, "  Last success:         %s", timeOrNever(job.LastSuccess))
	printf(w, "  Last complete run:    %s", timeOrNever(job.LastComplete))
	printf(w, "  Consecutive failures: %d", job.ConsecutiveFailures)
	if job.Unfinished && job.RetryAt.IsZero() {
		printf(w, "  Unfinished run:       begun %s", timeOrNever(job.LastScheduled))
	} else {
		printf(w, "  Next run:             %s", timeOrNever(job.NextRun))
	}
	printf(w, "  Latest:               %s", cmp.Or(job.Latest, "none"))
	printf(w, "  Versions:             %d (%s) in %s", job.Versions, text.ByteSize(job.Bytes), job.Export)
	if problem := cmp.Or(job.Error, job.LastRun.Error); problem != "" {
		printf(w, "  Error:                %s", text.OneLine(problem))
	}
}

func timeOrNever(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.Format(time.RFC3339)
}
