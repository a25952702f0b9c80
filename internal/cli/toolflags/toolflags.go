// Package toolflags spells a tool's parameters as a command's positional arguments and flags. Values stay text until
// the tool's own binder reads them, so a command and its tool accept the same ones.
package toolflags

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// Binding says how a command spells a tool. A parameter that it does not mention is a flag in kebab case.
type Binding struct {
	Tool tools.Tool
	// Positionals names parameters in order: <required>, [optional], and last of all <list>...
	Positionals string
	// Renamed gives parameters another flag. Their own name stays as an alias.
	Renamed map[string]string
	// Omitted parameters have no flag.
	Omitted []string
}

func nameOf(positional string) string { return strings.Trim(positional, "<>[].") }

func isOptional(positional string) bool { return strings.HasPrefix(positional, "[") }

func (b Binding) positionalOf(param tools.Param) string {
	for positional := range strings.FieldsSeq(b.Positionals) {
		if nameOf(positional) == param.Name {
			return positional
		}
	}
	return ""
}

func (b Binding) flagOf(param tools.Param) string {
	if b.positionalOf(param) != "" || slices.Contains(b.Omitted, param.Name) {
		return ""
	}
	return cmp.Or(b.Renamed[param.Name], text.Kebab(param.Name))
}

// Usage returns the positional arguments as help shows them.
func (b Binding) Usage() string { return shown(b.Positionals) }

var shown = strings.NewReplacer("buildIdOrUrl", "build", "jobIds", "jobId").Replace

// Arguments describes the positional arguments, each under the name that Usage gives it.
func (b Binding) Arguments() []tools.Param {
	var params []tools.Param
	for positional := range strings.FieldsSeq(b.Positionals) {
		param := b.Param(nameOf(positional))
		if param.Name, param.Required = shown(positional), !isOptional(positional); param.Required {
			param.Default = ""
		}
		params = append(params, param)
	}
	return params
}

// Param returns the tool's parameter of that name, which must exist.
func (b Binding) Param(name string) tools.Param {
	param := b.Tool.Params()[slices.IndexFunc(b.Tool.Params(), func(param tools.Param) bool { return param.Name == name })]
	param.Doc = uncapitalised(param.Doc)
	return param
}

// Flags returns new flags for the parameters that are not positional.
func (b Binding) Flags() []cli.Flag {
	var flags []cli.Flag
	for _, param := range b.Tool.Params() {
		if name := b.flagOf(param); name != "" {
			flags = append(flags, Flag(b.Param(param.Name), slices.Compact([]string{name, text.Kebab(param.Name)})...))
		}
	}
	return flags
}

// Counts returns the least and the most arguments that a usage such as "<required> [optional] <list>..." allows.
func Counts(usage string) (least, most int) {
	least = strings.Count(usage, "<")
	if strings.HasSuffix(usage, "...") {
		return least, math.MaxInt
	}
	return least, least + strings.Count(usage, "[")
}

// Args reads a command line whose number of positional arguments is within Counts.
func (b Binding) Args(c *cli.Context) tools.Args {
	args, given := tools.Args{}, c.Args().Slice()
	least, _ := Counts(b.Positionals)
	spare := len(given) - least
	for positional := range strings.FieldsSeq(b.Positionals) {
		switch {
		case strings.HasSuffix(positional, "..."):
			args.Set(nameOf(positional), given)
			continue
		case isOptional(positional) && spare == 0:
			continue
		case isOptional(positional):
			spare--
		}
		args.Set(nameOf(positional), given[0])
		given = given[1:]
	}
	for _, param := range b.Tool.Params() {
		if name := b.flagOf(param); name != "" && c.IsSet(name) {
			args.Set(param.Name, c.String(name))
		}
	}
	return args
}

// Reword makes the binder's complaint about a parameter name the flag or argument that was typed.
func (b Binding) Reword(err error) error {
	if err == nil {
		return nil
	}
	for _, param := range b.Tool.Params() {
		complaint, ok := strings.CutPrefix(err.Error(), b.Tool.Name+": parameter "+param.Name+" ")
		if ok {
			return errors.New(cmp.Or(shown(b.positionalOf(param)), "--"+cmp.Or(b.flagOf(param), text.Kebab(param.Name))) + " " + complaint)
		}
	}
	return err
}

// Bind returns the input that a tool's handler would be given, defaults included.
func Bind[In any](tool tools.Tool, args tools.Args) (In, error) {
	echo := tools.Define(tool.Spec, func(_ context.Context, _ *tools.Env, in In) (In, error) { return in, nil })
	bound, err := echo.Call(context.Background(), nil, args)
	in, _ := bound.(In)
	return in, err
}
