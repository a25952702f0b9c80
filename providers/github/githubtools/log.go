package githubtools

import (
	"cmp"
	"context"
	"io"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

const (
	// These repeat the defaults in the inputs' tags.
	defaultTail, defaultLines = 80, 5000
	// maxLogBytes bounds the log text of one answer.
	maxLogBytes = 1 << 20
)

// TailInput is the input of job_log_tail.
type TailInput struct {
	JobParams
	Lines int64 `json:"lines" default:"80" alias:"tailLines" min:"1"`
}

// JobLogTail handles job_log_tail. It reads only the end of the stored log.
func JobLogTail(ctx context.Context, env *tools.Env, in TailInput) (tools.Text, error) {
	log, err := in.open(ctx, env)
	if err != nil {
		return "", err
	}
	defer log.Close()
	kept, err := lastLines(ctx, log, min(in.Lines, maxLogBytes))
	if err != nil {
		return "", err
	}
	var p page
	switch {
	case int64(len(kept)) == log.Entry().Lines:
		p.say("The whole log of job %d: %s.", in.JobID, text.Count(len(kept), "line"))
	case int64(len(kept)) < in.Lines:
		p.say("The last %s of job %d's log; no more fit in %d MiB.", text.Count(len(kept), "line"), in.JobID, maxLogBytes>>20)
	default:
		p.say("The last %s of job %d's log.", text.Count(len(kept), "line"), in.JobID)
	}
	p.log(kept, log)
	if !env.NoFileSearch {
		p.next("if this is only the cleanup that follows an error", "search_run_logs", errorSearch(in.JobParams))
	}
	return p.done(), nil
}

// lastLines returns as many of a log's last lines as fit in an answer.
func lastLines(ctx context.Context, log providers.Body, most int64) (kept []string, _ error) {
	var size int
	for stored, err := range tools.LogLines(log, max(log.Entry().Lines-most+1, 1)) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		line := stored.Shown()
		kept, size = append(kept, line), size+len(line)+1
		for size > maxLogBytes {
			kept, size = kept[1:], size-len(kept[0])-1
		}
	}
	return kept, nil
}

// LogInput is the input of get_job_log.
type LogInput struct {
	JobParams
	StartLine int64 `json:"start_line" default:"1" alias:"startLine" min:"1"`
	Lines     int64 `json:"lines" default:"5000" min:"1"`
}

// JobLog handles get_job_log.
func JobLog(ctx context.Context, env *tools.Env, in LogInput) (tools.Text, error) {
	log, err := in.open(ctx, env)
	if err != nil {
		return "", err
	}
	defer log.Close()
	kept, err := linesFrom(ctx, log, in.StartLine, in.Lines)
	if err != nil {
		return "", err
	}
	var p page
	last, total := in.StartLine+int64(len(kept))-1, log.Entry().Lines
	switch {
	case len(kept) == 0:
		p.say("The log of job %d has %s, so none from line %d on.", in.JobID, text.Count(int(total), "line"), in.StartLine)
	case total > last:
		p.say("Lines %d to %d of job %d's log; more follow.", in.StartLine, last, in.JobID)
	default:
		p.say("Lines %d to %d of job %d's log, which ends there.", in.StartLine, last, in.JobID)
	}
	if p.log(kept, log); len(kept) > 0 && total > last {
		in.StartLine = last + 1
		p.next("for the lines that follow", "get_job_log", in)
	}
	return p.done(), nil
}

func linesFrom(ctx context.Context, log providers.Body, first, most int64) (kept []string, _ error) {
	var size int
	for stored, err := range tools.LogLines(log, first) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		line := stored.Shown()
		if size += len(line) + 1; size > maxLogBytes {
			break
		}
		if kept = append(kept, line); int64(len(kept)) == most {
			break
		}
	}
	return kept, nil
}

// WriteLog streams a whole log, cleaned and without timestamps, markers or limits.
func WriteLog(ctx context.Context, env *tools.Env, job JobParams, dst io.Writer) error {
	log, err := job.open(ctx, env)
	if err != nil {
		return err
	}
	defer log.Close()
	return logtext.CleanTo(dst, fileio.Interruptible(ctx, tools.WithoutTimestamps(providers.NewReader(log))))
}

func (j JobParams) open(ctx context.Context, env *tools.Env) (providers.Body, error) {
	repo, err := j.parse()
	if err != nil {
		return nil, err
	}
	return github.JobLog(ctx, env.Source, repo, j.JobID)
}

func (p *page) log(lines []string, log providers.Body) {
	for _, line := range lines {
		p.quoteLine(line)
	}
	if !log.Entry().Final {
		p.say("The job was not known to have finished, so its log may grow.")
	}
}
