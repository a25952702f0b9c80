package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/config/queryfile"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// querySource is what a job collects. A reload compares jobs, so it keeps nothing of how one was written.
type querySource struct {
	// title says what the query finds, such as "GitHub Actions runs".
	title  string
	query  providers.Query
	policy collector.Policy
	set    collector.SetPolicy
}

func newQuerySource() *querySource {
	return &querySource{policy: collector.DefaultPolicy(), set: collector.DefaultSetPolicy()}
}

func (a *querySource) collect(ctx context.Context, c *collector.Collector, job collector.Job, series collector.Series) (*manifest.Manifest, error) {
	job.Policy = a.policy
	return c.CollectSet(ctx, a.query, collector.SetJob{Job: job, Set: a.set, Series: &series})
}

func (a *querySource) String() string { return a.title + " " + string(a.query.Encode()) }

// sourceKeys are the keys of a job that depend on each other, and so are read once all are known.
type sourceKeys struct {
	provider      string
	query, policy *yaml.Node
}

func (k *sourceKeys) fields() []field {
	keep := func(to **yaml.Node) func(*yaml.Node) error {
		return func(node *yaml.Node) error {
			*to = node
			return nil
		}
	}
	return []field{{"provider", textInto(&k.provider)}, {"query", keep(&k.query)}, {"policy", keep(&k.policy)}}
}

// readSource reads a job's query and policy. given has the lines of the job's keys.
func (r *reader) readSource(keys sourceKeys, given lines) *querySource {
	var entries []entry
	if keys.query != nil {
		entries = r.entries(keys.query)
	}
	a := newQuerySource()
	provider, err := r.providerOf(keys.provider, entries)
	r.fail(given.of("provider"), err)
	how := providers.CollectionOf(provider)
	a.title = how.Title + " " + provider.Spec().Noun + "s"
	if keys.query != nil {
		a.query = r.readQuery(how.Query, entries, keys.query.Line)
	}
	// This gives the provider's options their defaults, which a job without a policy needs too.
	fields := a.fields(how)
	if keys.policy != nil {
		given := r.readPolicy(keys.policy, fields, how.Title)
		r.blame(given, keys.policy.Line, withKeysForFlags(errors.Join(a.policy.Normalize(provider), a.set.Normalize())))
	}
	return a
}

// providerOf returns the provider that a job names, or that its query implies. With an error it returns the latter.
func (r *reader) providerOf(name string, query []entry) (providers.Provider, error) {
	hasKey := func(key string) bool {
		return slices.ContainsFunc(query, func(e entry) bool { return yamlfile.FoldKey(e.key) == yamlfile.FoldKey(key) })
	}
	var names []string
	var named, implied providers.Provider
	for _, provider := range r.providers {
		form := providers.CollectionOf(provider).Query
		if form == nil {
			continue
		}
		names = append(names, provider.Spec().Name)
		if strings.EqualFold(name, provider.Spec().Name) {
			named = provider
		}
		if form.Implied != nil && form.Implied(hasKey) {
			implied = provider
		}
	}
	switch {
	case name == "":
		return implied, nil
	case named == nil:
		slices.Sort(names)
		return implied, fmt.Errorf("provider cannot be %.40q; use %s", name, strings.Join(names, " or "))
	case providers.CollectionOf(named).Query.Implied != nil && named.Spec().Name != implied.Spec().Name:
		return implied, fmt.Errorf("provider does not go with the query, whose keys are those of %s", providers.CollectionOf(implied).Title)
	}
	return named, nil
}

func (r *reader) readQuery(form *providers.QueryForm, entries []entry, line int) providers.Query {
	builder, given := queryfile.NewBuilder(form), lines{}
	for _, e := range entries {
		given[yamlfile.FoldKey(e.key)] = e.line
		r.fail(e.line, withKeysForFlags(builder.Set(yamlfile.WithoutSeparators(e.key), looseValue(e.value))))
	}
	query, err := builder.Finish()
	r.blame(given, line, err)
	return query
}

// readPolicy tells a key of another provider from one that does not exist.
func (r *reader) readPolicy(node *yaml.Node, fields []field, title string) lines {
	owners := map[string]string{}
	for _, other := range r.providers {
		how := providers.CollectionOf(other)
		for _, f := range newQuerySource().fields(how) {
			if !hasField(fields, f.key) {
				fields, owners[f.key] = append(fields, f), how.Title
			}
		}
	}
	given := r.mapping(node, fields)
	for key, owner := range owners {
		if line := given.of(key); line != 0 {
			r.fail(line, fmt.Errorf("%s is for %s, and this job's query is of %s; remove it", key, owner, title))
		}
	}
	return given
}

func hasField(fields []field, key string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.key == key })
}

// fields are the keys of a policy: those that the sets of all providers share, and then the provider's own.
func (a *querySource) fields(how providers.Collection) (fields []field) {
	p := &a.policy
	options := slices.Concat(a.set.Options(), p.Options(), []providers.Option{
		{Name: "test-scope", Value: &p.TestScope}, {Name: "max-file-bytes", Value: &p.MaxFileBytes, IsSize: true},
		{Name: "download-artifacts", Value: &p.DownloadArtifacts},
	})
	if how.Query != nil && how.Query.Options != nil {
		options = append(options, how.Query.Options(&a.set.SetCaps)...)
	}
	if how.Options != nil {
		options = append(options, how.Options(&p.Wants)...)
	}
	for _, option := range options {
		if key := collector.OptionKey(option.Name); !hasField(fields, key) {
			fields = append(fields, field{key, readerOf(option)})
		}
	}
	return fields
}

func readerOf(option providers.Option) func(*yaml.Node) error {
	switch value := option.Value.(type) {
	case *bool:
		return scalar(value, parseSwitch)
	case *int:
		return scalar(value, parseCount)
	case *time.Duration:
		return scalar(value, settings.ParseDuration)
	case *int64:
		if option.IsSize {
			return scalar(value, parseSize)
		}
		return scalar(value, parseCount)
	case *[]string:
		return commaList(value, option.Split)
	}
	return textInto(option.Value.(*string))
}

// looseValue keeps numbers and times as they were written, for the query's own readers.
func looseValue(node *yaml.Node) any {
	switch {
	case yamlfile.IsAbsent(node):
		return nil
	case node.Kind == yaml.ScalarNode:
		return node.Value
	case node.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, looseValue(item))
		}
		return list
	}
	return node
}

var flagName = text.LazyRegexp(`\B--[a-z]+(-[a-z]+)*`)

// keysForFlags rewords a message about --log-scope as one about logScope.
func keysForFlags(message string) string {
	return flagName().ReplaceAllStringFunc(message, func(flag string) string { return collector.OptionKey(flag[2:]) })
}

func withKeysForFlags(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(keysForFlags(err.Error()))
}
