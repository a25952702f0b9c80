package providers

import (
	"context"
	"fmt"
	"strings"
)

// Indexes has every provider's Index of the same evidence, by the first segment of the keys.
type Indexes map[string]*indexed

type indexed struct {
	index   Index
	record  *Class
	classes []*Class
}

// Index reads nothing yet, and later only what is held.
func (s Set) Index(in Evidence, detail Detail) Indexes {
	in.Source = in.Held
	all := Indexes{}
	for _, provider := range s {
		spec, index := provider.Spec(), Index(plainIndex{provider, in})
		if own, ok := provider.(Indexer); ok {
			index = own.Index(in, detail, index)
		}
		for _, class := range spec.Classes {
			service := Key(class.Pattern).Provider()
			if all[service] == nil {
				all[service] = &indexed{index: index, record: spec.Record}
			}
			all[service].classes = append(all[service].classes, class)
		}
	}
	return all
}

// Indexed is a resource with its provider's Index.
type Indexed struct {
	Ref
	Index  Index
	key    Key
	record *Class
}

// Resolve finds the class and the Index of a key.
func (x Indexes) Resolve(key Key) (Indexed, error) {
	of := x[key.Provider()]
	if of == nil {
		return Indexed{}, fmt.Errorf("%.200q belongs to no provider that hlx knows", key)
	}
	ref, err := Resolve(of.classes, key)
	return Indexed{Ref: ref, Index: of.index, key: key, record: of.record}, err
}

// RunOf returns the run that owns a key, or "" if none is known to.
func (x Indexes) RunOf(ctx context.Context, key Key) (Key, error) {
	resource, unknown := x.Resolve(key)
	if unknown != nil {
		return "", nil //nolint:nilerr // no run owns what no provider knows
	}
	return resource.Run(ctx)
}

// Heading describes a run as far as it can be read.
func (x Indexes) Heading(ctx context.Context, run Key) Heading {
	record, unknown := x.Resolve(run)
	if unknown != nil {
		return Heading{}
	}
	heading, _ := record.Index.Describe(ctx, record.Ref)
	return heading
}

// IsRun reports whether the resource is a run's record.
func (r Indexed) IsRun() bool { return r.Class == r.record }

// NamedRun returns the run that the key itself names, or "".
func (r Indexed) NamedRun() Key {
	rest, isBelow := strings.CutPrefix(r.Class.Pattern, r.record.Pattern)
	if isBelow && (rest == "" || rest[0] == '/') {
		// Cutting the key is much quicker than spelling another, and a search asks about every key.
		run := r.key
		for range strings.Count(rest, "/") {
			run = run[:strings.LastIndexByte(string(run), '/')]
		}
		return run
	}
	if r.Class.Owner == r.record.Pattern {
		return r.Owner()
	}
	return ""
}

// Run returns the run that owns the resource, or "" if none is known to. The run's record need not be held.
func (r Indexed) Run(ctx context.Context) (Key, error) {
	if run := r.NamedRun(); run != "" {
		return run, nil
	}
	return r.Index.Holder(ctx, r.Ref)
}

// EachHeld visits the resources of some classes that are listed at or below a prefix.
func EachHeld(ctx context.Context, catalog Catalog, prefix Key, classes []*Class, visit func(Ref) error) error {
	for entry, err := range catalog.List(ctx, prefix) {
		if err != nil {
			return err
		}
		if ref, other := Resolve(classes, entry.Key); other == nil {
			if err := visit(ref); err != nil {
				return err
			}
		}
	}
	return nil
}

// plainIndex is the Index that needs only what every provider has.
type plainIndex struct {
	provider Provider
	in       Evidence
}

func (plainIndex) Holder(context.Context, Ref) (Key, error) { return "", nil }

func (plainIndex) Tests(Holding) []TestList { return nil }

func (plainIndex) NeverWritten(context.Context, error) bool { return false }

func (x plainIndex) Describe(ctx context.Context, record Ref) (Heading, error) {
	if record.Class != x.provider.Spec().Record {
		return Heading{}, nil
	}
	reader, err := x.provider.Open(ctx, x.in, record.Key())
	if err != nil {
		return Heading{URL: string(record.Key())}, err
	}
	run := reader.Run()
	return Heading{URL: run.Address(), Pipeline: run.Pipeline, Branch: run.Branch, Result: run.Result(), Queued: run.Queued.Time}, nil
}

func (x plainIndex) Logs(ctx context.Context, run Holding, _ func(error) error) (map[Key]LogName, error) {
	return x.logs(ctx, run, &Gaps{})
}

func (x plainIndex) logs(ctx context.Context, run Holding, gaps *Gaps) (map[Key]LogName, error) {
	if run.Record.Class != x.provider.Spec().Record {
		return nil, nil
	}
	reader, err := x.provider.Open(ctx, x.in, run.Record.Key())
	if err != nil {
		return nil, Optional(err)
	}
	jobs, err := reader.Jobs(ctx, Outline, gaps)
	names := map[Key]LogName{}
	for _, job := range jobs {
		whole := LogName{Path: []string{job.Name}}
		for _, step := range job.Steps {
			if step.Log != nil && (job.Log == nil || job.Log.Key != step.Log.Key) {
				names[step.Log.Key] = LogName{Path: []string{job.Name, step.Name}}
				whole.Repeats = append(whole.Repeats, step.Log.Key)
			}
		}
		if job.Log != nil {
			names[job.Log.Key] = whole
		}
	}
	return names, err
}

func (x plainIndex) Absent(ctx context.Context, run Holding, miss func(error) error) (absent Absent, _ error) {
	var gaps Gaps
	logs, err := x.logs(ctx, run, &gaps)
	if lost := gaps.Unreadable(run.Record); lost != nil && err == nil {
		err = miss(lost)
	}
	for key := range logs {
		if !run.Has(key) {
			absent.Logs++
		}
	}
	return absent, err
}
