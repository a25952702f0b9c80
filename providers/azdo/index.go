package azdo

import (
	"context"
	"strconv"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// index implements providers.Index.
type index struct {
	providers.Index
	site    Site
	in      providers.Evidence
	holders *holders
}

func (p provider) Index(in providers.Evidence, detail providers.Detail, plain providers.Index) providers.Index {
	return index{Index: plain, site: p.Site, in: in, holders: &holders{in: in, detail: detail, senders: map[string]providers.Key{}}}
}

func (x index) Holder(ctx context.Context, ref providers.Ref) (providers.Key, error) {
	return x.holders.of(ctx, ref)
}

func (x index) Describe(ctx context.Context, record providers.Ref) (providers.Heading, error) {
	if record.Class == helix.ClassJob {
		job, err := helix.Reader{Source: x.in.Source, JobID: record.JobID}.Job(ctx)
		created, _ := time.Parse(time.RFC3339Nano, job.Created)
		return providers.Heading{Queued: created}, err
	}
	reader := readerOf(x.in.Source, record)
	build, err := reader.Build(ctx)
	return providers.Heading{
		URL: x.site.WebURL(reader.BuildRef), Pipeline: build.Definition.Name, Aliases: []string{strconv.FormatInt(build.Definition.ID, 10)},
		Branch: build.SourceBranch, Result: build.Result, Queued: build.QueueTime.Time,
	}, err
}

func (x index) Absent(ctx context.Context, run providers.Holding, miss func(error) error) (absent providers.Absent, _ error) {
	build := run.Record.Key()
	if run.Record.Class != ClassBuild || !run.Has(build) && len(run.Below(build)) == 0 {
		// Only work in Helix is held.
		return absent, nil
	}
	known, err := x.knownLogs(ctx, run)
	if err := providers.Optional(err); err != nil {
		return absent, err
	}
	for id := range known {
		if !run.Has(logKey(build, id)) {
			absent.Logs++
		}
	}
	if len(run.Below(build+"/testruns/pages")) == 0 {
		absent.TestLists = 1
		return absent, nil
	}
	held := x.testRuns(run)
	for listed, err := range readerOf(x.in.Source, run.Record).TestRuns(ctx) {
		if err != nil {
			return absent, miss(err)
		}
		if tests := held[listed.ID]; (tests == nil || !tests.listsFailures) && listed.PassedTests < listed.TotalTests {
			absent.TestRuns++
		}
	}
	return absent, nil
}

// logKey is LogRef's key, made quickly for a build's thousands of logs.
func logKey(build providers.Key, id int64) providers.Key {
	return build + "/logs/" + providers.Key(strconv.FormatInt(id, 10))
}

// knownLogs goes by the list of logs, or without one by the latest timeline, which is far larger.
func (x index) knownLogs(ctx context.Context, run providers.Holding) (logLengths, error) {
	reader := readerOf(x.in.Source, run.Record)
	if run.Has(run.Record.Key() + "/logs") {
		if listed, _ := reader.logLengths(ctx); listed != nil {
			return listed, nil
		}
	}
	known := logLengths{}
	timeline, _, err := reader.Timeline(ctx, "")
	for _, record := range timeline.Records {
		if record.LogID() > 0 {
			known[record.Log.ID] = 0
		}
	}
	return known, err
}
