// Package fill repeats a transcript's calls for the collector, which fetches what they lack.
package fill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/app/offline/anyformat"
	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/transcript"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/snapshot"
)

// Outcome says what became of the calls.
type Outcome struct {
	// Manifest is nil if the fill could not start.
	Manifest *manifest.Manifest
	// Calls counts the distinct calls, Missing those that the old snapshot fails, and Mended those that the new one answers.
	Calls, Missing, Mended int
}

type question struct {
	tool tools.Tool
	args tools.Args
}

// Run fills s.Snapshot. What a call missed when it was recorded is not used, so a transcript of any snapshot will do,
// or a live one. The error is set as for collector.Collect.
func Run(ctx context.Context, c *collector.Collector, s settings.Settings, transcripts []string, job collector.Job, warn func(string)) (out Outcome, err error) {
	questions, err := readQuestions(transcripts, warn)
	if err != nil {
		return out, err
	}
	// A call that writes, such as one that publishes a report, must not do so again in the user's data.
	if s.DataDir, err = os.MkdirTemp("", "hlx-fill-"); err != nil {
		return out, err
	}
	defer os.RemoveAll(s.DataDir)
	env, parent, err := anyformat.Open(s)
	if err != nil {
		return out, fmt.Errorf("--snapshot: %w", err)
	}
	defer parent.Close()
	out.Calls = len(questions)
	need := collector.Need{Parent: parent}
	questions = slices.DeleteFunc(questions, func(q question) bool {
		missed := q.ask(ctx, env, env.Source)
		need.Missed = append(need.Missed, missed...)
		return len(missed) == 0
	})
	if out.Missing = len(questions); ctx.Err() != nil {
		return out, ctx.Err()
	}
	need.Ask = func(ctx context.Context, held snapshot.Evidence, fetching providers.Source) {
		env.Catalog = held
		for _, q := range questions {
			if missed := q.ask(ctx, env, held); len(missed) > 0 {
				q.ask(ctx, env, sparing{env.Providers, held, fetching, slices.ContainsFunc(missed, env.Providers.IsQuery)})
			}
		}
	}
	need.Check = func(ctx context.Context, held snapshot.Evidence) (missed []providers.Key) {
		env.Catalog = held
		for _, q := range questions {
			keys := q.ask(ctx, env, held)
			if missed = append(missed, keys...); len(keys) == 0 {
				out.Mended++
			}
		}
		return missed
	}
	m, err := c.Fill(ctx, need, job)
	out.Manifest = m
	return out, err
}

func readQuestions(transcripts []string, warn func(string)) (questions []question, err error) {
	all, seen := toolsets.All(), map[string]bool{}
	for _, path := range transcripts {
		err := transcript.Read(path, warn, func(call transcript.Call) error {
			tool, err := all.Find(call.Tool)
			if err != nil || seen[call.Question()] {
				return err
			}
			if seen[call.Question()] = true; call.Masked {
				warn(fmt.Sprintf("%s, line %d: a secret was removed from the arguments, and the call is repeated without it", path, call.Line))
			}
			questions = append(questions, question{tool, call.Arguments})
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(questions) == 0 {
		return nil, errors.New("the transcript has no calls; record some with hlx mcp --transcript")
	}
	return questions, nil
}

// ask returns the keys that the call misses in a source.
func (q question) ask(ctx context.Context, env *tools.Env, source providers.Source) []providers.Key {
	own := *env
	own.Source = source
	answer := transcript.Ask(ctx, q.tool, &own, q.args)
	answer.RemoveFiles()
	return answer.Missed
}

// sparing fetches nothing for which the snapshot has a stand-in. A newer copy, or the provider's refusal of one, would
// hide what is held and so change answers.
type sparing struct {
	known          providers.Set
	held, fetching providers.Source
	// wantsLists is false for a call whose query a collected set answers.
	wantsLists bool
}

// Open implements providers.Source.
func (s sparing) Open(ctx context.Context, key providers.Key) (providers.Body, error) {
	body, err := s.held.Open(ctx, key)
	if !providers.IsKind(err, providers.NotInSnapshot) {
		return body, err
	}
	if transcript.HasStandIn(ctx, s.held, s.known.Resolve(key)) || !s.wantsLists && s.known.IsQuery(key) {
		return body, err
	}
	return s.fetching.Open(ctx, key)
}
