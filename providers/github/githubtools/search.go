package githubtools

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
)

const searchesAtOnce = 4

// SearchInput is the input of search_run_logs.
type SearchInput struct {
	RepoParam
	RunID        int64  `json:"run_id" alias:"runId" min:"1" doc:"This or job_id"`
	JobID        int64  `json:"job_id" alias:"jobId" min:"1"`
	Pattern      string `json:"pattern" default:"error" doc:"Text to find, in any case"`
	Regex        bool   `json:"regex" default:"false"`
	FailedOnly   bool   `json:"failed_only" default:"false" alias:"failedOnly"`
	ContextLines int    `json:"context_lines" default:"2" alias:"contextLines" min:"0" max:"100"`
	MaxMatches   int    `json:"max_matches" default:"50" alias:"maxMatches" min:"1" max:"10000"`
	MaxLogs      int    `json:"max_logs" default:"50" alias:"maxLogs,maxLogsToSearch" min:"1"`
}

func errorSearch(job JobParams) SearchInput {
	return SearchInput{RepoParam: job.RepoParam, JobID: job.JobID, Pattern: "##[error]", ContextLines: 20, MaxMatches: 50, MaxLogs: 50}
}

type search struct {
	*runView
	in       SearchInput
	searcher *logtext.Searcher
	// tried counts the logs that were searched or could not be read.
	tried, searched, matches int
	// stopped says that a limit on matches or bytes left some text unsearched.
	stopped bool
	first   *LogInput
}

// SearchLogs handles search_run_logs.
func SearchLogs(ctx context.Context, env *tools.Env, in SearchInput) (tools.Text, error) {
	searcher, err := env.Searcher(tools.SearchParams{Pattern: in.Pattern, Regex: in.Regex, ContextLines: in.ContextLines, MaxMatches: in.MaxMatches})
	if err != nil {
		return "", err
	}
	s := search{in: in, searcher: searcher}
	jobs, err := s.chooseJobs(ctx, env)
	if err != nil {
		return "", err
	}
	for batch := range slices.Chunk(jobs[:min(len(jobs), in.MaxLogs)], searchesAtOnce) {
		if err := s.searchJobs(ctx, batch); err != nil {
			return "", err
		}
	}
	if s.searched == 0 && s.gaps.Total > 0 {
		return "", s.gaps.Cause()
	}
	s.conclude(len(jobs))
	return s.done(), nil
}

// chooseJobs leaves out jobs that never ran, and those that passed and were run again.
func (s *search) chooseJobs(ctx context.Context, env *tools.Env) ([]github.Job, error) {
	repo, err := s.in.parse()
	switch {
	case err != nil:
		return nil, err
	case s.in.RunID == 0 && s.in.JobID == 0:
		return nil, errors.New("search_run_logs needs run_id or job_id; recent_runs lists runs")
	}
	s.runView = &runView{Reader: github.Reader{Source: env.Source, RunRef: github.RunRef{Repo: repo, ID: s.in.RunID}}}
	if s.in.JobID != 0 {
		return []github.Job{{ID: s.in.JobID}}, nil
	}
	if err := s.readJobs(ctx, 0); err != nil {
		return nil, err
	}
	jobs := slices.Concat(failedOf(s.latest), failedOf(s.replaced))
	if !s.in.FailedOnly {
		jobs = append(jobs, othersOf(s.latest)...)
	}
	return slices.DeleteFunc(jobs, func(job github.Job) bool {
		return job.Conclusion == github.Skipped || !job.Finished() && job.Status != "in_progress"
	}), nil
}

func (s *search) full() bool { return s.matches >= s.in.MaxMatches || s.quoted.Len() > maxLogBytes }

func (s *search) searchJobs(ctx context.Context, jobs []github.Job) error {
	if s.full() {
		s.stopped = true
		return nil
	}
	readings, err := providers.ReadEach(ctx, jobs, len(jobs), s.searchLog)
	if err != nil {
		return err
	}
	for i, reading := range readings {
		if s.full() {
			s.stopped = true
			break
		}
		s.tried++
		if s.gaps.Add(reading.Failure); reading.Failure == nil {
			s.searched++
			s.show(jobs[i], reading.Value)
		}
	}
	tools.Progress(ctx, int64(s.tried), 0, fmt.Sprintf("searched %s", text.Count(s.searched, "log")))
	return nil
}

func (s *search) searchLog(ctx context.Context, job github.Job) (logtext.Result, error) {
	log, err := github.JobLog(ctx, s.Source, s.Repo, job.ID)
	// The log of a job that was asked for by its id is the whole answer, so its absence is told.
	if s.in.JobID == 0 && github.HadNoLog(ctx, s.Source, s.Repo, job, err) {
		return logtext.Result{}, nil
	}
	if err != nil {
		return logtext.Result{}, err
	}
	defer log.Close()
	return s.searcher.WithMaxMatches(s.in.MaxMatches-s.matches).Search(ctx, providers.NewReader(log), tools.WithoutTimestamps)
}

func (s *search) show(job github.Job, result logtext.Result) {
	if len(result.Matches) > 0 && s.in.JobID == 0 {
		s.job(job)
	}
	lines := map[int64]bool{}
	for _, match := range result.Matches {
		lines[match.LineNumber] = true
	}
	var shown int64
	for _, match := range result.Matches {
		if s.full() {
			s.stopped = true
			return
		}
		if s.matches++; s.first == nil {
			s.first = &LogInput{JobParams: JobParams{s.in.RepoParam, job.ID}, StartLine: max(match.LineNumber-50, 1), Lines: 100}
		}
		shown = s.showMatch(match, lines, shown)
	}
	s.stopped = s.stopped || result.Truncated
}

// showMatch writes, as grep does, the lines after the last one shown, and returns the new last.
func (s *search) showMatch(match logtext.Match, matching map[int64]bool, shown int64) int64 {
	context := match.Context
	if context == nil {
		context = []string{match.Line}
	}
	first := max(match.LineNumber-int64(s.in.ContextLines), 1)
	for i, line := range context {
		switch number := first + int64(i); {
		case number == match.LineNumber:
			s.quoteLine(fmt.Sprintf("%d: %s", number, match.Line))
			shown = number
		case number > match.LineNumber && matching[number]:
			// That line is clipped around its own match when its turn comes.
			return shown
		case number > shown:
			s.quoteLine(fmt.Sprintf("%d- %s", number, line))
			shown = number
		}
	}
	return shown
}

func (s *search) conclude(logs int) {
	kind := "log"
	if s.in.FailedOnly {
		kind = "failed job's log"
	}
	s.say("%s in %d of %s.", text.Count(s.matches, "matching line"), s.searched, text.Count(logs, kind))
	switch {
	case s.stopped:
		s.say("The search stopped at max_matches or at %d MiB of answer, so there may be more; narrow the pattern or raise max_matches.", maxLogBytes>>20)
	case s.tried < logs:
		wider := s.in
		wider.MaxLogs = logs
		s.next(fmt.Sprintf("for the %s past max_logs, which were not searched", text.Count(logs-s.tried, "log")), "search_run_logs", wider)
	}
	if s.first != nil {
		s.next("to read around the first match", "get_job_log", *s.first)
	}
}
