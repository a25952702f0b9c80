package search

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hlx/hlx/providers"
)

// The kinds of evidence.
const (
	KindLog     = "log"
	KindConsole = "console"
	KindTest    = "test"
)

// Build is what matches are grouped by: a run, or a job that nothing ties to a run.
type Build struct {
	Key providers.Key
	IDs providers.Resource
	// Heading is mostly empty if the record is not held.
	providers.Heading
	// Matches counts its matching lines.
	Matches int64
	// InBaseline says that only a part of it is held, so that it may have more matches.
	InBaseline bool

	index providers.Index
	held  providers.Holding
	// number orders the runs that were queued at one time.
	number int64
	// described says that the record of a run was there when it was read.
	isRun, wasRead, described bool
	documents                 []*document
	gaps                      []*providers.Error
	// named says that its documents have their names and repeats. That can take a large read, so it waits for a match.
	named bool
}

// document is a log, or the failures of one test run.
type document struct {
	key   providers.Key
	class *providers.Class
	kind  string
	// id orders the documents of one kind.
	id   int64
	name string

	// content is set for a log, and tests for a test run.
	content *content
	tests   *testRun
	// repeats are the logs whose lines this one holds again. If byTime is set that is a guess, which timestamps settle.
	repeats []*document
	byTime  bool
	matches int64
	// shortfall is found only for a log whose content has another key; see lacks.
	shortfall *providers.Error
}

// corpus is the evidence that is held, by build.
type corpus struct {
	source   providers.Source
	indexes  providers.Indexes
	builds   map[providers.Key]*Build
	contents map[string]*content

	// mu guards the gaps of the builds.
	mu sync.Mutex
}

func gather(ctx context.Context, known providers.Set, in providers.Evidence) (*corpus, error) {
	c := &corpus{
		source: in.Held, indexes: known.Index(in, providers.Outline),
		builds: map[providers.Key]*Build{}, contents: map[string]*content{},
	}
	for entry, err := range in.Catalog.List(ctx, "") {
		if err == nil {
			err = c.add(ctx, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, build := range c.builds {
		for i, list := range build.index.Tests(build.held) {
			build.documents = append(build.documents, &document{key: list.Key, kind: KindTest, id: int64(i), tests: &testRun{TestList: list}})
		}
	}
	return c, nil
}

func (c *corpus) add(ctx context.Context, entry providers.Entry) (err error) {
	resource, unknown := c.indexes.Resolve(entry.Key)
	if unknown != nil {
		return nil //nolint:nilerr // a snapshot can hold more than CI's evidence
	}
	// Looking for a run can take reads, which are spent only on jobs and their logs.
	record := resource.NamedRun()
	if record == "" && resource.Class.Is(providers.RoleLog|providers.RoleJob) {
		record, err = resource.Run(ctx)
	}
	if record == "" && resource.Class.Is(providers.RoleLog) {
		record = cmp.Or(resource.Owner(), entry.Key)
	}
	if err != nil || record == "" {
		return err
	}
	build, err := c.build(record)
	if err != nil {
		return err
	}
	build.held.Entries = append(build.held.Entries, entry)
	if resource.Class.Is(providers.RoleLog) {
		build.documents = append(build.documents, c.log(resource, entry))
	}
	return nil
}

// build returns the build that has a record, adding it if it is new.
func (c *corpus) build(key providers.Key) (*Build, error) {
	if c.builds[key] != nil {
		return c.builds[key], nil
	}
	record, err := c.indexes.Resolve(key)
	if err != nil {
		return nil, err
	}
	b := &Build{Key: key, IDs: record.Resource, index: record.Index, held: providers.Holding{Record: record.Ref}, isRun: record.IsRun()}
	if b.isRun {
		b.number = lastNumber(key)
	}
	c.builds[key] = b
	return b, nil
}

// describe reads a build's record, once. Most searches need only those of the builds that they report.
func (b *Build) describe(ctx context.Context) (err error) {
	if b.wasRead {
		return nil
	}
	b.Heading, err = b.index.Describe(ctx, b.held.Record)
	b.wasRead, b.described = true, b.isRun && err == nil
	return providers.Optional(err)
}

// lastNumber returns the last segment of a key that is a number, or 0.
func lastNumber(key providers.Key) int64 {
	for rest := string(key); rest != ""; {
		start := strings.LastIndexByte(rest, '/') + 1
		if number, err := strconv.ParseInt(rest[start:], 10, 64); err == nil {
			return number
		}
		rest = rest[:max(start-1, 0)]
	}
	return 0
}

// log returns the document of a log. Keys with the same bytes share their content, which is scanned once.
func (c *corpus) log(log providers.Indexed, entry providers.Entry) *document {
	identity := entry.Digest
	if identity == "" || entry.Size == 0 {
		// Whether no bytes are a log, a gap or neither depends on the key.
		identity = string(entry.Key)
	}
	shared := c.contents[identity]
	if shared == nil {
		shared = &content{index: log.Index, key: entry.Key, digest: entry.Digest, size: entry.Size, lines: entry.Lines}
		c.contents[identity] = shared
	}
	shared.unfinished = shared.unfinished || !entry.Final
	if log.WorkItem != "" {
		return &document{key: entry.Key, class: log.Class, kind: KindConsole, content: shared}
	}
	return &document{key: entry.Key, class: log.Class, kind: KindLog, id: lastNumber(entry.Key), content: shared}
}

// absorb records a provider's failure, or damage, as a gap of a build. Any other error is returned.
func (c *corpus) absorb(build *Build, err error) error {
	failure := providers.AsError(err)
	if failure == nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	build.gaps = append(build.gaps, failure)
	return nil
}

// missOf returns absorb for one build.
func (c *corpus) missOf(build *Build) func(error) error {
	return func(err error) error { return c.absorb(build, err) }
}

// name gives a build's logs their names and repeats, once.
func (c *corpus) name(ctx context.Context, build *Build) error {
	if build.named {
		return nil
	}
	build.named = true
	names, err := build.index.Logs(ctx, build.held, c.missOf(build))
	byKey := map[providers.Key]*document{}
	for _, d := range build.documents {
		byKey[d.key] = d
	}
	for _, d := range build.documents {
		name := names[d.key]
		d.name, d.byTime = strings.Join(name.Path, " / "), name.ByTime
		for _, key := range name.Repeats {
			if byKey[key] != nil {
				d.repeats = append(d.repeats, byKey[key])
			}
		}
	}
	return err
}

func (b *Build) sortDocuments() {
	order := []string{KindTest, KindLog, KindConsole}
	slices.SortFunc(b.documents, func(x, y *document) int {
		return cmp.Or(slices.Index(order, x.kind)-slices.Index(order, y.kind), cmp.Compare(x.id, y.id), cmp.Compare(x.key, y.key))
	})
}

func newestFirst(a, b *Build) int {
	return cmp.Or(b.Queued.Compare(a.Queued), cmp.Compare(b.number, a.number), cmp.Compare(a.Key, b.Key))
}
