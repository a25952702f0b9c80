package tools

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// The JSON Schema types of parameters. Each has exactly one, since some clients refuse unions.
const (
	TypeString  = "string"
	TypeInteger = "integer"
	TypeNumber  = "number"
	TypeBoolean = "boolean"
	TypeArray   = "array"
)

// Param is one parameter of a tool.
type Param struct {
	Name, Type, Doc string
	Required        bool
	// Default is as a person would type it, or empty for none.
	Default  string
	Enum     []string
	Aliases  []string
	Min, Max *int64

	// spellings maps further lower-case spellings to members of Enum.
	spellings map[string]string
	index     []int
}

func paramsOf(input reflect.Type) []Param {
	var params []Param
	for _, field := range reflect.VisibleFields(input) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "" || name == "-" {
			continue
		}
		param := Param{
			Name: name, Type: typeOf(field.Type), Doc: field.Tag.Get("doc"), Required: field.Tag.Get("required") == "true",
			Default: field.Tag.Get("default"), Enum: splitList(field.Tag.Get("enum")), Aliases: splitList(field.Tag.Get("alias")),
			Min: bound(field.Tag.Get("min")), Max: bound(field.Tag.Get("max")),
			spellings: map[string]string{}, index: field.Index,
		}
		for _, pair := range splitList(field.Tag.Get("also")) {
			other, value, _ := strings.Cut(pair, "=")
			param.spellings[strings.ToLower(other)] = value
		}
		params = append(params, param)
	}
	return params
}

func typeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return typeOf(t.Elem())
	case reflect.Int, reflect.Int64:
		return TypeInteger
	case reflect.Float64:
		return TypeNumber
	case reflect.Bool:
		return TypeBoolean
	case reflect.Slice:
		return TypeArray
	default:
		return TypeString
	}
}

func bound(tag string) *int64 {
	n, err := strconv.ParseInt(tag, 10, 64)
	if err != nil {
		return nil
	}
	return &n
}

// splitList splits at commas, dropping spaces and blanks.
func splitList(csv string) []string {
	var items []string
	for item := range strings.SplitSeq(csv, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

type propertySchema struct {
	Type        string          `json:"type"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Items       *propertySchema `json:"items,omitempty"`
}

// properties keeps its order in JSON, which a map would not.
type properties []Param

func (p properties) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(p))
	for i, param := range p {
		schema := propertySchema{Type: param.Type, Description: param.Doc, Enum: param.Enum, Default: json.RawMessage(param.Default)}
		if param.Type == TypeString && param.Default != "" {
			schema.Default = mustMarshal(param.Default)
		}
		if param.Type == TypeArray {
			schema.Items = &propertySchema{Type: TypeString}
		}
		members[i] = bytes.Join([][]byte{mustMarshal(param.Name), mustMarshal(schema)}, []byte(":"))
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}

// InputSchema returns the JSON Schema of the tool's arguments.
func (t Tool) InputSchema() json.RawMessage {
	schema := struct {
		Type       string     `json:"type"`
		Properties properties `json:"properties"`
		Required   []string   `json:"required,omitempty"`
	}{Type: "object", Properties: t.Params()}
	for _, param := range t.Params() {
		if param.Required {
			schema.Required = append(schema.Required, param.Name)
		}
	}
	return mustMarshal(schema)
}
