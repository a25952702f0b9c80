package citools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// LogInput is the input of ci_log.
type LogInput struct {
	RunParam
	Job     string `json:"job" alias:"step" doc:"Id or name, from ci_jobs"`
	Line    int64  `json:"line" min:"0" alias:"startLine,start_line" doc:"First line; without it, the tail"`
	Limit   int64  `json:"limit" default:"40" min:"1" alias:"lines,tail,tailLines"`
	Pattern string `json:"pattern"`
	Regex   bool   `json:"regex"`
}

// LogOutput is the result of ci_log.
type LogOutput struct {
	Job  string `json:"job"`
	Name string `json:"name"`
	// TotalLines is of the whole log. Part is set for a step that has only some of them.
	TotalLines int64  `json:"totalLines"`
	Part       *Span  `json:"part,omitempty"`
	Lines      []Line `json:"lines"`
	Ending
}

// Line is a line of a log, numbered from 1.
type Line struct {
	N    int64  `json:"n"`
	Text string `json:"text"`
}

// Log handles ci_log.
func Log(ctx context.Context, env *tools.Env, in LogInput) (LogOutput, error) {
	r, err := in.open(ctx, env)
	if err != nil {
		return LogOutput{}, err
	}
	job, body, err := r.openLog(ctx, in.Job)
	if err != nil {
		return LogOutput{}, err
	}
	defer body.Close()
	in.Run, in.Job, in.Limit = r.row.Run, job.ID, min(in.Limit, maxRows)
	l := logReading{in: in, body: body, out: LogOutput{Job: job.ID, Name: name(job.title()), TotalLines: body.Entry().Lines}}
	if in.Line > max(l.out.TotalLines, 1) {
		return LogOutput{}, fmt.Errorf("line %d is past the end: the log has %d lines", in.Line, l.out.TotalLines)
	}
	note, err := l.bound(ctx, job.Log)
	if err != nil {
		return LogOutput{}, err
	}
	l.out.Ending = endingOf(r.gaps, append(r.notes, note)...)
	switch {
	case in.Pattern != "":
		return l.search(ctx, env)
	case in.Line == 0:
		return l.tail(ctx)
	}
	return l.from(ctx)
}

// openLog leaves in the reading's gaps what the log lacks.
func (r *reading) openLog(ctx context.Context, text string) (placed, providers.Body, error) {
	job, err := r.findJob(ctx, text)
	if err != nil {
		return job, nil, err
	}
	var body providers.Body
	if job.Log != nil {
		body, err = job.Log.Open(ctx)
	}
	if job.Log == nil || errors.Is(err, providers.ErrNoLog) {
		return job, nil, fmt.Errorf("%s (%s) has no log", name(job.title()), resultOf(job.Outcome))
	} else if err != nil {
		return job, nil, err
	}
	// What was missed on the way to this log does not make it less whole.
	r.gaps = nil
	r.gaps.Add(body.Entry().Shortfall)
	if !job.Outcome.Ended() {
		r.gaps.Addf(providers.GapRunning, "the job has not finished, so its log may grow")
	}
	return job, body, nil
}

// logReading answers one call of ci_log from the lines of span.
type logReading struct {
	in   LogInput
	body providers.Body
	span Span
	out  LogOutput
}

// bound keeps to a step's part of the log, unless a line outside it is asked for.
func (l *logReading) bound(ctx context.Context, log *providers.Log) (note string, _ error) {
	l.span = Span{First: 1, Last: l.out.TotalLines}
	if log.From.IsZero() || log.To.IsZero() {
		return "", nil
	}
	part, err := spanBetween(ctx, l.body, log.From.Time, log.To.Time)
	switch {
	case part.First == 0:
		return "No line has a time within the step, so this is its job's whole log.", err
	case l.in.Line != 0 && (l.in.Line < part.First || l.in.Line > part.Last):
		return "That line is outside the step, so this is its job's whole log.", err
	}
	l.span, l.out.Part = part, &part
	return "", err
}

func (l *logReading) read(ctx context.Context, first, last int64) ([]Line, error) {
	lines := []Line{}
	for line, err := range tools.LogLines(l.body, first) {
		if err := cmp.Or(err, ctx.Err()); err != nil || line.Number > last {
			return lines, err
		}
		lines = append(lines, Line{line.Number, line.Shown()})
	}
	return lines, nil
}

func (l *logReading) tail(ctx context.Context) (LogOutput, error) {
	lines, err := l.read(ctx, max(l.span.Last-l.in.Limit+1, l.span.First), l.span.Last)
	return fit(len(lines), func(n int) LogOutput {
		out := l.out
		if out.Lines = lines[len(lines)-n:]; n < len(lines) {
			out.Note = oneLine(out.Note+" No more lines fit; give line to read earlier ones.", maxGapRunes)
		}
		return out
	}), err
}

func (l *logReading) from(ctx context.Context) (LogOutput, error) {
	lines, err := l.read(ctx, l.in.Line, min(l.in.Line+l.in.Limit-1, l.span.Last))
	return l.forward(lines, len(lines) > 0 && lines[len(lines)-1].N < l.span.Last), err
}

func (l *logReading) search(ctx context.Context, env *tools.Env) (LogOutput, error) {
	// One match more tells whether there is another page.
	searcher, err := env.Searcher(tools.SearchParams{Pattern: l.in.Pattern, Regex: l.in.Regex, MaxMatches: int(l.in.Limit) + 1})
	if err != nil {
		return LogOutput{}, err
	}
	first := max(l.in.Line, l.span.First)
	start, startErr := l.body.LineOffset(first)
	end, endErr := l.body.LineOffset(l.span.Last + 1)
	if err := cmp.Or(startErr, endErr); err != nil {
		return LogOutput{}, err
	}
	found, err := searcher.Search(ctx, io.NewSectionReader(l.body, start, end-start), tools.WithoutTimestamps)
	lines := []Line{}
	for _, match := range page(found.Matches, 0, int(l.in.Limit)) {
		lines = append(lines, Line{first + match.LineNumber - 1, match.Line})
	}
	return l.forward(lines, len(lines) < len(found.Matches)), err
}

// forward answers with the first of some lines, and the call that goes on after them.
func (l *logReading) forward(lines []Line, hasMore bool) LogOutput {
	return fit(len(lines), func(n int) LogOutput {
		out, next := l.out, l.in
		if out.Lines = lines[:n]; hasMore || n < len(lines) {
			next.Line = lines[n-1].N + 1
			out.Next = tools.ActionFor(logTool, next)
		}
		return out
	})
}
