package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// Args are a call's arguments as JSON values, whose types may be loose: "12" serves for 12, and 12 for "12".
type Args map[string]json.RawMessage

// Set adds an argument.
func (a Args) Set(name string, value any) { a[name] = mustMarshal(value) }

// ParseArgs reads a JSON object of arguments. Nothing, or null, is no arguments.
func ParseArgs(data []byte) (Args, error) {
	args := Args{}
	if len(data) == 0 || string(data) == "null" {
		return args, nil
	}
	if err := json.Unmarshal(data, &args); err != nil {
		return nil, fmt.Errorf(`arguments must be one JSON object, such as {"buildIdOrUrl":"42"}: %w`, err)
	}
	return args, nil
}

type unbound struct{ error }

// IsUnbound reports whether a call failed before the tool ran, for an argument's name, type or range.
func IsUnbound(err error) bool {
	_, is := errors.AsType[unbound](err)
	return is
}

func (t Tool) bind(args Args) (reflect.Value, error) {
	input := reflect.New(t.input).Elem()
	if err := t.checkNames(args); err != nil {
		return input, err
	}
	for _, param := range t.Params() {
		raw, err := param.pick(args)
		if err == nil {
			err = param.assign(input.FieldByIndex(param.index), raw)
		}
		if err != nil {
			return input, fmt.Errorf("%s: parameter %s %w", t.Name, param.Name, err)
		}
	}
	return input, nil
}

func (p Param) names() []string { return append([]string{p.Name}, p.Aliases...) }

// pick returns the value under the parameter's own name, else under its first alias, in any letter case.
func (p Param) pick(args Args) (json.RawMessage, error) {
	var null json.RawMessage
	for _, name := range p.names() {
		var found json.RawMessage
		for given, value := range args {
			switch {
			case !strings.EqualFold(given, name):
			case string(value) == "null":
				null = value
			case found != nil && string(found) != string(value):
				return nil, errors.New("is given twice, in different letter case, with different values; give it once")
			default:
				found = value
			}
		}
		if found != nil {
			return found, nil
		}
	}
	return null, nil
}

func (t Tool) checkNames(args Args) error {
	var valid, complaints []string
	for _, param := range t.Params() {
		valid = append(valid, param.Name)
	}
	for _, given := range slices.Sorted(maps.Keys(args)) {
		if t.Param(given) == nil {
			complaints = append(complaints, fmt.Sprintf("Unknown parameter '%.80s' for tool '%s'.%s", printable(given), t.Name, text.Suggest(given, valid)))
		}
	}
	switch {
	case len(complaints) == 0:
		return nil
	case len(valid) == 0:
		return fmt.Errorf("%s It takes no parameters", strings.Join(complaints, " "))
	default:
		return fmt.Errorf("%s Valid parameters: %s", strings.Join(complaints, " "), strings.Join(valid, ", "))
	}
}

// Param returns the parameter with a name or alias, in any letter case, or nil.
func (t Tool) Param(given string) *Param {
	for i, param := range t.Params() {
		if slices.ContainsFunc(param.names(), func(name string) bool { return strings.EqualFold(name, given) }) {
			return &t.Params()[i]
		}
	}
	return nil
}

func printable(text string) string {
	quoted := fmt.Sprintf("%q", text)
	return quoted[1 : len(quoted)-1]
}

// Action is a call that continues or widens an answer.
type Action struct {
	Tool      string `json:"tool"`
	Arguments Args   `json:"arguments"`
}

// ActionFor returns the call of a tool with an input struct, leaving out the values that are defaults.
func ActionFor(tool string, input any) *Action {
	value := reflect.ValueOf(input)
	action := &Action{Tool: tool, Arguments: Args{}}
	for _, param := range paramsOf(value.Type()) {
		field := value.FieldByIndex(param.index)
		unset := reflect.New(field.Type()).Elem()
		if param.assign(unset, nil) != nil || !reflect.DeepEqual(field.Interface(), unset.Interface()) {
			action.Arguments.Set(param.Name, field.Interface())
		}
	}
	return action
}
