package collector

import (
	"context"
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// provider is both halves of a provider, with the defaults for what it leaves out.
type provider struct {
	providers.Provider
	providers.Collection
	spec providers.Spec
}

func providerOf(p providers.Provider) provider {
	return provider{Provider: p, Collection: providers.CollectionOf(p), spec: p.Spec()}
}

// Command returns the word after "hlx collect" for one run of a provider. That for a set adds an "s".
func Command(spec providers.Spec) string {
	if spec.Noun == spec.Name {
		return spec.Name
	}
	return spec.Name + "-" + spec.Noun
}

// services returns the first segments of the provider's keys, its own first.
func (p provider) services() []string {
	names := []string{p.spec.Name}
	for _, class := range p.spec.Classes {
		if name, _, _ := strings.Cut(class.Pattern, "/"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// recordStepID is that of the step that fetches a run's record.
func (p provider) recordStepID() string { return p.spec.Name + "." + p.spec.Noun }

// bytesPhase is that of the steps that download files.
func (p provider) bytesPhase() string { return p.spec.Name + "_bytes" }

func (p provider) findTarget(ctx context.Context, in providers.Evidence, wants providers.Wants, text string) (providers.Target, error) {
	if p.Target != nil {
		return p.Target(ctx, in, wants, text)
	}
	located, err := p.Locate(ctx, in, providers.Locator{Text: text})
	if err != nil {
		return providers.Target{}, err
	}
	record, err := providers.Resolve(p.spec.Classes, located.Key)
	number, _ := strconv.ParseInt(path.Base(string(located.Key)), 10, 64)
	return providers.Target{Record: record, Number: number}, err
}

func (p provider) epochOf(ctx context.Context, source providers.Source, held providers.Catalog, record providers.Ref) (string, int64, error) {
	if p.Epoch != nil {
		return p.Epoch(ctx, source, record)
	}
	reader, err := p.Open(ctx, evidenceOf(source, held), record.Key())
	if err != nil {
		return "", 0, err
	}
	return reader.Run().Epoch, 1, nil
}

func (p provider) excludedBy(wants *providers.Wants, ref providers.Ref) (flag string) {
	switch {
	case p.ExcludedBy != nil:
		return p.ExcludedBy(wants, ref)
	case wants.LogScope == providers.ScopeNone && ref.Class.Is(providers.RoleLog):
		return "log-scope"
	case wants.TestScope == providers.ScopeNone && ref.Class.Is(providers.RoleReport):
		return "test-scope"
	}
	return ""
}

// index finds a key's Index. It is a new one each time, since an Index remembers and the evidence here grows.
func (c *collection) index(source providers.Source, held providers.Catalog, key providers.Key) (providers.Indexed, bool) {
	resource, err := c.Providers.Index(evidenceOf(source, held), providers.Outline).Resolve(key)
	return resource, err == nil
}

// neverWritten reports a failure which means that a job left no log, so that nothing is missing.
func (c *collection) neverWritten(ctx context.Context, source providers.Source, held providers.Catalog, a manifest.Attempt) bool {
	if a.Error == nil || a.Error.Kind != providers.NotFound {
		return false
	}
	resource, known := c.index(source, held, a.CacheKey)
	return known && resource.Index.NeverWritten(ctx, a.Error)
}

func (c *collection) flawsOf(ctx context.Context, held providers.Source, record providers.Ref) (gaps []manifest.Gap) {
	if c.provider.Flaws == nil {
		return nil
	}
	for _, flaw := range c.provider.Flaws(ctx, held, record, c.Policy.Wants) {
		gaps = append(gaps, manifest.Gap{
			Code: flaw.Code, Message: flaw.Message, Operation: flaw.Operation, Resource: &manifest.GapResource{Resource: record.Resource},
		})
	}
	return gaps
}

func evidenceOf(source providers.Source, held providers.Catalog) providers.Evidence {
	return providers.Evidence{Source: source, Catalog: held, Held: source, Now: time.Now}
}

// folded spells a resource's identifiers as its key does.
func folded(ref providers.Ref) providers.Ref { return ref.Class.Of(ref.Resource) }

// idOf returns the number by which a manifest knows a run. A run that has none is given one by its key, short enough
// for any reader of JSON.
func idOf(run providers.Target) int64 {
	if run.Number != 0 {
		return run.Number
	}
	hash := fnv.New64a()
	hash.Write([]byte(run.Record.Key()))
	return int64(hash.Sum64() >> 11)
}

// nameOf names a run in messages.
func nameOf(run providers.Target) string {
	if run.Number == 0 {
		return string(run.Record.Key())
	}
	return "build " + strconv.FormatInt(run.Number, 10)
}

// placeOf says which project or repository a run or a set is in.
func placeOf(ref providers.Ref) *manifest.Source {
	source := &manifest.Source{Provider: ref.Key().Provider(), Org: ref.Org, Project: ref.Project, Repo: ref.Repo}
	if ref.RepoOwner != "" {
		source.Repo = ref.RepoOwner + "/" + ref.Repo
	}
	return source
}
