package azdotools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo"
)

// stepSearch is a search across a build's logs, which are read in turn because they share one cap on matches.
type stepSearch struct {
	in       SearchLogInput
	out      *SearchLogOutput
	reader   azdo.Reader
	searcher *logtext.Searcher

	queue []*stepLog
	// spare holds the Jobs' logs that are read only if a Task's log proves unreadable.
	spare    map[*stepLog]bool
	reported reportedLines
	// spent counts against MaxLogsToSearch. A log that was never collected costs nothing.
	spent int
}

func searchSteps(ctx context.Context, env *tools.Env, in SearchLogInput, searcher *logtext.Searcher, out *SearchLogOutput) error {
	reader, err := in.Reader(env)
	if err != nil {
		return err
	}
	logs, err := findLogs(ctx, reader, &out.Gaps)
	if err != nil {
		return err
	}
	eligible := logs.ranked(in.MinLogLines)
	search := stepSearch{in: in, out: out, reader: reader, searcher: searcher, reported: reportedLines{}}
	search.queue, search.spare = setJobsAside(eligible)
	if err := search.run(ctx, int64(len(eligible))); err != nil {
		return err
	}
	out.TotalLogsInBuild, out.LogsSkipped, out.JobLogsSkipped = len(logs), len(eligible)-out.LogsSearched, len(search.spare)
	if out.LogsSearched == 0 {
		return out.Cause()
	}
	return nil
}

// setJobsAside takes out the Jobs' logs that their Tasks' logs cover.
func setJobsAside(eligible []*stepLog) (queue []*stepLog, spare map[*stepLog]bool) {
	covered := map[*stepLog]bool{}
	for _, log := range eligible {
		covered[log.job] = true
	}
	spare = map[*stepLog]bool{}
	for _, log := range eligible {
		if covered[log] && !log.lostTask {
			spare[log] = true
		} else {
			queue = append(queue, log)
		}
	}
	return queue, spare
}

func (s *stepSearch) run(ctx context.Context, eligible int64) error {
	for done := int64(1); len(s.queue) > 0 && !s.out.StoppedEarly; done++ {
		if s.spent == s.in.MaxLogsToSearch {
			s.stop("maxLogsToSearch")
			break
		}
		log := s.queue[0]
		s.queue = s.queue[1:]
		err := s.search(ctx, log)
		if err := cmp.Or(ctx.Err(), s.out.Absorb(err)); err != nil {
			return err
		}
		if !providers.IsKind(err, providers.NotInSnapshot) {
			s.spent++
		}
		if err != nil {
			s.fallBackOnJob(log)
		}
		tools.Progress(ctx, done, eligible, fmt.Sprintf("%d logs searched, %d matches", s.out.LogsSearched, s.out.TotalMatchCount))
	}
	return nil
}

func (s *stepSearch) search(ctx context.Context, log *stepLog) error {
	body, err := s.reader.Source.Open(ctx, s.reader.LogRef(log.LogID).Key())
	if err != nil {
		return err
	}
	defer body.Close()
	wanted := s.in.MaxMatches - s.out.TotalMatchCount
	searcher := s.searcher.WithMaxMatches(wanted + len(s.reported.repeatableIn(log)))
	result, err := searcher.Search(ctx, providers.NewReader(body))
	if err != nil {
		return err
	}
	s.out.LogsSearched++
	if short := body.Entry().Shortfall; short != nil {
		s.out.Add(short)
		s.fallBackOnJob(log)
	}
	result.Matches = s.reported.dropRepeats(log, result.Matches)
	if result.Truncated || len(result.Matches) > wanted || len(result.Matches) == wanted && len(s.queue) > 0 {
		s.stop("maxMatches")
	}
	if result.Matches = result.Matches[:min(len(result.Matches), wanted)]; len(result.Matches) > 0 {
		s.reported.add(log, result.Matches)
		s.out.addStep(log.Step, result)
	}
	return nil
}

// fallBackOnJob reads next the Job's log that repeats a Task's, which could not be read whole.
func (s *stepSearch) fallBackOnJob(task *stepLog) {
	if s.spare[task.job] {
		delete(s.spare, task.job)
		s.queue = slices.Insert(s.queue, 0, task.job)
	}
}

func (s *stepSearch) stop(limit string) {
	s.out.StoppedEarly = true
	s.out.Note = fmt.Sprintf("Stopped at %s with %d more logs to search; raise it, or give a logId.", limit, len(s.queue))
}
