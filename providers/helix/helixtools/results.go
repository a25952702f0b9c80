package helixtools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hlx/hlx/internal/ci/testreport"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const reportReaders = 4

var dumpName = text.LazyRegexp(`(?i)\.(dmp|mdmp|core|crashreport\.json)$|(^|/)core(dump)?(\.[0-9]+)?$`)

// ParseResultsInput is the input of helix_parse_uploaded_trx.
type ParseResultsInput struct {
	ItemParams
	FileName      string `json:"fileName" doc:"A report's name or glob; omit for all"`
	IncludePassed bool   `json:"includePassed" default:"false"`
	MaxResults    int    `json:"maxResults" default:"200" min:"1" doc:"Most rows per file"`
}

// ParseResultsOutput is the result of helix_parse_uploaded_trx.
type ParseResultsOutput struct {
	WorkItem  tools.Null `json:"workItem"`
	FileCount int        `json:"fileCount"`
	Files     []Report   `json:"files"`
	tools.Gaps
}

// Report is one parsed file. Its counts cover every test, listed or not.
type Report struct {
	FileName   tools.Null   `json:"fileName"`
	Format     string       `json:"format"`
	TotalTests int          `json:"totalTests"`
	Passed     int          `json:"passed"`
	Failed     int          `json:"failed"`
	Skipped    int          `json:"skipped"`
	Results    []TestResult `json:"results"`
	Truncated  bool         `json:"truncated,omitempty"`
	// RunErrors belong to no test, such as a crash of the test host.
	RunErrors []tools.Null `json:"runErrors,omitempty"`
}

// TestResult is one test of a report.
type TestResult struct {
	TestName     tools.Null `json:"testName"`
	Outcome      tools.Null `json:"outcome"`
	Duration     tools.Null `json:"duration"`
	ComputerName tools.Null `json:"computerName"`
	ErrorMessage tools.Null `json:"errorMessage"`
	StackTrace   tools.Null `json:"stackTrace"`
}

// ParseResults handles helix_parse_uploaded_trx. A file that cannot be parsed is a gap.
func ParseResults(ctx context.Context, env *tools.Env, in ParseResultsInput) (ParseResultsOutput, error) {
	job, item, err := in.item(env)
	if err := cmp.Or(env.AllowFileSearch(), err); err != nil {
		return ParseResultsOutput{}, err
	}
	uploads, err := job.fileNames(ctx, item)
	if err != nil {
		return ParseResultsOutput{}, err
	}
	names := filter(uploads, testreport.IsReportName)
	if !isBlank(in.FileName) {
		if names, err = named(uploads, in.FileName); err != nil {
			return ParseResultsOutput{}, fmt.Errorf("%w. %s", err, otherEvidence(uploads))
		}
	}
	options := testreport.Options{IncludePassed: in.IncludePassed, MaxResults: in.MaxResults}
	readings, err := providers.ReadEach(ctx, names, reportReaders, func(ctx context.Context, name string) (Report, error) {
		return job.report(ctx, item, name, options)
	})
	if err != nil {
		return ParseResultsOutput{}, err
	}
	out := ParseResultsOutput{WorkItem: tools.Shown(item)}
	for _, reading := range readings {
		if out.Add(reading.Failure); reading.Failure == nil {
			out.Files = append(out.Files, reading.Value)
		}
	}
	if out.FileCount = len(out.Files); out.FileCount == 0 {
		return ParseResultsOutput{}, nothingParsed(out.Cause(), uploads)
	}
	return out, nil
}

func (j job) report(ctx context.Context, workItem, name string, options testreport.Options) (Report, error) {
	body, err := j.File(ctx, workItem, name)
	if err != nil {
		return Report{}, err
	}
	defer body.Close()
	input := watchedReader{Reader: fileio.Interruptible(ctx, providers.NewReader(body))}
	parsed, err := testreport.Parse(&input, options)
	if err != nil && !input.failed {
		err = j.FileRef(workItem, name).Errorf(providers.InvalidResponse, "%.200q could not be parsed: %v", name, err)
	}
	report := Report{
		FileName: tools.Shown(name), Format: parsed.Format, Results: make([]TestResult, len(parsed.Results)), Truncated: parsed.Truncated,
		TotalTests: parsed.Total, Passed: parsed.Passed, Failed: parsed.Failed, Skipped: parsed.Skipped,
	}
	for i, result := range parsed.Results {
		report.Results[i] = TestResult{
			TestName: tools.Shown(result.TestName), Outcome: tools.Shown(result.Outcome), Duration: tools.Shown(result.Duration),
			ComputerName: tools.Shown(result.ComputerName), ErrorMessage: tools.Shown(result.ErrorMessage), StackTrace: tools.Shown(result.StackTrace),
		}
	}
	for _, message := range parsed.RunErrors {
		report.RunErrors = append(report.RunErrors, tools.Shown(message))
	}
	return report, err
}

// watchedReader tells a failure to read a report from a fault in the report.
type watchedReader struct {
	io.Reader
	failed bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.failed = r.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}

// nothingParsed keeps a failure's kind, and adds where else to look.
func nothingParsed(cause error, uploads []string) error {
	failure := providers.AsError(cause)
	if failure == nil {
		return errors.New("the work item uploaded no test report. " + otherEvidence(uploads))
	}
	advised := *failure
	advised.Message = strings.TrimSuffix(failure.Message, ".") + "\n" + otherEvidence(uploads)
	return &advised
}

func otherEvidence(uploads []string) string {
	advice := "Most repositories publish results to Azure DevOps instead: use azdo_test_runs and azdo_test_results, or helix_search on the console."
	if dumps := filter(uploads, dumpName().MatchString); len(dumps) > 0 {
		advice += " Dumps suggest a crash: " + listNames(dumps) + "."
	}
	if others := filter(uploads, func(name string) bool { return !dumpName().MatchString(name) }); len(others) > 0 {
		advice += " Files to search or download: " + listNames(others) + "."
	}
	return advice
}
