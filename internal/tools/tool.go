// Package tools defines a tool as one value, from which its MCP schema, its annotations, its command line and its
// reference all derive, and binds loosely typed arguments to it.
package tools

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/hlx/hlx/internal/storage/store"
	"github.com/hlx/hlx/providers"
)

// Effects says what calling a tool does. A tool's annotations are computed from it.
type Effects uint8

// The effects that a tool can declare.
const (
	// ReadsLocal tools answer from the process's own state.
	ReadsLocal Effects = 1 << iota
	// ReadsProvider tools may ask a CI provider or a cluster.
	ReadsProvider
	// WritesFiles tools exist to put files on the local disk.
	WritesFiles
	// WritesHistory tools exist to change what history holds.
	WritesHistory
	// Publishes tools show something to other people, so a server runs them only for a caller with a token.
	Publishes
	// RunsCode tools run code that a checkout chooses, which can do anything that its user may.
	RunsCode
)

// Spec is the part of a tool that is not derived from its types.
type Spec struct {
	Name string
	// Description gives purpose, result and the difference from similar tools. It never holds provider text.
	Description string
	Effects     Effects
	// Toolset is needed only where the name does not start with it.
	Toolset string
	// Accumulates marks a tool whose every call adds something, even with the same arguments.
	Accumulates bool
	// Needs is a prefix of keys. If it is set, the tool is offered only where such evidence can be had.
	Needs providers.Key
	// Unlisted is set on an offered tool that lists leave out. It still answers by name.
	Unlisted bool
}

// Tool is one operation.
type Tool struct {
	Spec
	// Output is the type of the result. A Text result is sent as text alone, any other as JSON.
	Output reflect.Type

	input reflect.Type
	// params reads the input's tags on first use, since a command calls one tool of the many.
	params func() []Param
	run    func(ctx context.Context, env *Env, input reflect.Value) (any, error)
}

// Params returns the parameters in schema order. They are shared, so change them only through WithParams.
func (t Tool) Params() []Param { return t.params() }

// WithParams returns a copy of the tool in which change has been applied to each parameter.
func (t Tool) WithParams(change func(*Param)) Tool {
	params := slices.Clone(t.Params())
	for i := range params {
		change(&params[i])
	}
	t.params = func() []Param { return params }
	return t
}

// Listed returns the tools that a list shows.
func Listed(set []Tool) []Tool {
	return slices.DeleteFunc(slices.Clone(set), func(tool Tool) bool { return tool.Unlisted })
}

// Text is a result that is not JSON.
type Text string

// Failed is the error of a call that did not succeed and still has an answer, such as the output of a program.
type Failed struct {
	Message string
	// Answer has the tool's Output type.
	Answer any
}

func (f *Failed) Error() string { return f.Message }

// AsFailed returns the *Failed in err's chain, or nil.
func AsFailed(err error) *Failed {
	failed, _ := errors.AsType[*Failed](err)
	return failed
}

// Define makes a tool. The fields of In, and of the structs it embeds, are its parameters, described by tags:
//
//	json      the name
//	doc       the description
//	required  "true" if it must be given and not blank
//	default   the value when it is not given; null clears a pointer field despite it
//	enum      the allowed values, matched in any case and given to the handler as written here
//	also      further spellings for enum, as other=value, left out of the schema
//	alias     other names, in order of priority
//	min, max  bounds of a number
//
// Fields are strings, integers, floats, booleans, pointers to those, or string slices.
func Define[In, Out any](spec Spec, handler func(context.Context, *Env, In) (Out, error)) Tool {
	input := reflect.TypeFor[In]()
	return Tool{
		Spec: spec, Output: reflect.TypeFor[Out](), input: input,
		params: sync.OnceValue(func() []Param { return paramsOf(input) }),
		run: func(ctx context.Context, env *Env, input reflect.Value) (any, error) {
			return handler(ctx, env, input.Interface().(In))
		},
	}
}

// Reply is Call for arguments and an answer in JSON.
func (t Tool) Reply(ctx context.Context, env *Env, arguments []byte) (Reply, error) {
	args, err := ParseArgs(bytes.TrimSpace(arguments))
	if err != nil {
		return Reply{}, err
	}
	return ReplyOf(t.Call(ctx, env, args))
}

// Call binds the arguments and runs the tool. The result has the tool's Output type.
func (t Tool) Call(ctx context.Context, env *Env, args Args) (any, error) {
	if env != nil && env.Intercept != nil {
		plain := *env
		plain.Intercept = nil
		return env.Intercept(ctx, t, &plain, args)
	}
	if env != nil {
		if err := env.Caller.May(t.Spec); err != nil {
			return nil, err
		}
	}
	input, err := t.bind(args)
	if err != nil {
		return nil, unbound{err}
	}
	ctx, watch := store.WatchDamage(ctx)
	result, err := t.run(ctx, env, input)
	if damage := watch.Found(); len(damage) > 0 && err != nil && ctx.Err() == nil && AsFailed(err) == nil {
		// A reader may take damaged bytes for a file of another format, or for evidence that was never collected.
		return nil, damage[0]
	}
	return result, err
}

type progressKey struct{}

// ProgressFunc receives a tool's progress. total is 0 when unknown.
type ProgressFunc func(done, total int64, message string)

// WithProgress makes tools called under the returned context report to fn, which must be safe for concurrent use.
func WithProgress(ctx context.Context, fn ProgressFunc) context.Context {
	return context.WithValue(ctx, progressKey{}, fn)
}

// Progress reports how far a long call has come, if the caller asked. done must not decrease.
func Progress(ctx context.Context, done, total int64, message string) {
	if fn, ok := ctx.Value(progressKey{}).(ProgressFunc); ok {
		fn(done, total, message)
	}
}
