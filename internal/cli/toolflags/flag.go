package toolflags

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

// valueFlag takes text, and remembers the type and choices that the binder will hold it to.
type valueFlag struct {
	*cli.StringFlag
	param tools.Param
}

// Flag returns a flag for a parameter. Names after the first are aliases.
func Flag(param tools.Param, names ...string) cli.Flag {
	param.Doc = uncapitalised(param.Doc)
	if param.Type == tools.TypeBoolean {
		on := param.Default == "true"
		return &cli.BoolFlag{Name: names[0], Aliases: names[1:], Usage: param.Doc, Value: on, DisableDefaultText: !on}
	}
	return valueFlag{&cli.StringFlag{Name: names[0], Aliases: names[1:], Usage: Explain(param), DefaultText: param.Default}, param}
}

var capitalisedWord = text.LazyRegexp(`^[A-Z][a-z]*\b`)

// uncapitalised makes a tool's description read like the rest of a command's help.
func uncapitalised(doc string) string {
	return capitalisedWord().ReplaceAllStringFunc(doc, strings.ToLower)
}

// Explain returns a parameter's description with its choices.
func Explain(param tools.Param) string {
	if len(param.Enum) == 0 {
		return param.Doc
	}
	return strings.TrimSpace(param.Doc + " (" + strings.Join(param.Enum, ", ") + ")")
}

// String is the flag's line in help.
func (f valueFlag) String() string {
	placeholder := " TEXT"
	if f.param.Type == tools.TypeInteger {
		placeholder = " N"
	}
	names, usage, _ := strings.Cut(f.StringFlag.String(), "\t")
	return strings.ReplaceAll(names, " value", placeholder) + "\t" + usage
}

// Describe returns any flag as a parameter, named as it is typed.
func Describe(flag cli.Flag) tools.Param {
	param := tools.Param{Type: tools.TypeString}
	if documented, ok := flag.(cli.DocGenerationFlag); ok {
		param.Doc, param.Default = strings.ReplaceAll(documented.GetUsage(), "`", ""), strings.Trim(documented.GetDefaultText(), `"`)
	}
	switch flag := flag.(type) {
	case valueFlag:
		param = flag.param
	case *cli.BoolFlag:
		param.Type = tools.TypeBoolean
		if flag.DisableDefaultText {
			param.Default = ""
		}
	case *cli.IntFlag, *cli.Int64Flag:
		param.Type = tools.TypeInteger
	case *cli.StringSliceFlag:
		param.Type = tools.TypeArray
	}
	param.Name, param.Aliases, param.Required = "--"+flag.Names()[0], nil, false
	for _, alias := range flag.Names()[1:] {
		param.Aliases = append(param.Aliases, "--"+alias)
	}
	return param
}
