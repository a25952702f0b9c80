package secretmask

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

const planted = "PLANTED"

type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// text puts a word among the characters that YAML gives a meaning.
func (g generator) text(word string) string {
	text := word
	for range g.IntN(5) {
		text += pick(g, " ", "\n", "\n\n", "\n  ", ": ", " #", "'", `"`, `\`, ", ", "]", "}", "{", "- ", "\n---\n", "é", "\t", "|", "*", "&", "%", strings.Repeat(" "+word, 20)) + word
	}
	return pick(g, "", "", "", " ", "- ", "*", "{", "#", "? ", "!") + text + pick(g, "", "", "\n", ":", " ")
}

func (g generator) scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: pick(g, 0, 0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle)}
}

func (g generator) mapping(entries map[string]*yaml.Node, keys ...string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode, Style: pick(g, 0, 0, 0, yaml.FlowStyle)}
	g.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	for _, key := range keys {
		n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key, Style: pick(g, 0, 0, yaml.DoubleQuotedStyle)}, entries[key])
	}
	return n
}

func (g generator) object(kind, word string) *yaml.Node {
	values := func(word string) *yaml.Node {
		return g.mapping(map[string]*yaml.Node{"a": g.scalar(g.text(word)), "b.c": g.scalar(g.text(word))}, "a", "b.c")
	}
	return g.mapping(map[string]*yaml.Node{
		"kind": {Kind: yaml.ScalarNode, Value: kind}, "metadata": values("kept"), "data": values(word), "password": g.scalar("x" + g.text(planted)),
	}, "kind", "metadata", "data", "password")
}

// document is a Secret by itself, in a list, or in a string of another document.
func (g generator) document(t *testing.T, depth int) string {
	n := g.object("Secret", planted)
	switch g.IntN(3) {
	case 0:
		items := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{g.object("ConfigMap", "kept"), n, g.object("ConfigMap", "kept")}}
		n = g.mapping(map[string]*yaml.Node{"items": items}, "items")
	case 1:
		if depth < 2 {
			inner := g.scalar(g.document(t, depth+1))
			inner.Style = pick(g, yaml.LiteralStyle, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle)
			n = g.mapping(map[string]*yaml.Node{"nested": inner, "other": g.scalar("kept")}, "nested", "other")
		}
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(pick(g, 2, 4))
	if err := errors.Join(encoder.Encode(n), encoder.Close()); err != nil {
		t.Fatal(err)
	}
	if values, err := decodeAll(out.String()); err == nil && g.IntN(4) == 0 {
		data, _ := json.MarshalIndent(values[0], "", pick(g, "", "  "))
		return string(data) + "\n"
	}
	return out.String()
}

func decodeAll(text string) (values []any, _ error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
}

// expected is a value with each planted string as the mask, and each nested document decoded.
func expected(value any) (any, error) {
	var err, failure error
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i], failure = expected(value[i])
			err = errors.Join(err, failure)
		}
	case map[string]any:
		for key, entry := range value {
			if key == "nested" {
				entry, failure = decodeAll(entry.(string))
				err = errors.Join(err, failure)
			}
			value[key], failure = expected(entry)
			err = errors.Join(err, failure)
		}
	case string:
		if strings.Contains(value, planted) || strings.TrimSpace(value) == mask {
			return mask, nil
		}
	}
	return value, err
}

func meaning(text string) (any, error) {
	values, err := decodeAll(text)
	if err != nil {
		return nil, err
	}
	return expected(values)
}

func countLines(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

func TestOnlyPlantedValuesChange(t *testing.T) {
	checked := 0
	rounds := testenv.Size(1500, 400)
	for seed := range uint64(rounds) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		text := g.document(t, 0)
		if g.IntN(3) == 0 {
			text += "---\n" + g.document(t, 0)
		}
		text = pick(g, "", "", "\uFEFF") + strings.ReplaceAll(text, "\n", pick(g, "\n", "\r\n"))
		want, err := meaning(text)
		if err != nil {
			continue // The encoder writes a few block scalars that its own decoder refuses.
		}
		checked++
		for _, masker := range []func(string) string{
			func(text string) string { return Rendering(text, nil).Text },
			func(text string) string { return File("a.yaml", text, Hints{}).Text },
		} {
			masked := masker(text)
			got, err := meaning(masked)
			var problem string
			switch {
			case strings.Contains(masked, planted):
				problem = "a value is left"
			case err != nil || !reflect.DeepEqual(got, want):
				problem = fmt.Sprint("the meaning changed: ", err)
			case countLines(masked) != countLines(text):
				problem = "lines moved"
			case json.Valid([]byte(text)) && !json.Valid([]byte(masked)):
				problem = "it is no longer JSON"
			case masker(masked) != masked:
				problem = "masking again changes it"
			default:
				continue
			}
			t.Fatalf("seed %d: %s in\n%s\nof\n%s", seed, problem, masked, text)
		}
	}
	if checked < rounds/2 {
		t.Errorf("only %d of %d documents were valid", checked, rounds)
	}
}

// TestAnyTextKeepsItsLines joins pieces of every format at random.
func TestAnyTextKeepsItsLines(t *testing.T) {
	pieces := []string{
		"kind: Secret\n", "data:", "stringData:", "password", "secretGenerator:\n- literals:\n", "a", "x1", ": ", ":", "=", " = ", " ", "  ", "\t", "\n", "\n", "\n  ",
		"\r\n", "\r", "- ", "? ", "#", " # ", "//", "/*", "*/", "{", "}", "[", "]", "(", ")", ",", `"`, "'", "`", `\`, "|", ">", "&a ", "*a", "<<", "!", "!!int ", "---", "```",
		"{{ ", " }}", "{{ .Values.a }}", "{{ end }}", "{{ range $a := . }}", "{{/*", "*/}}", "default ", "${", "<<EOT\n", "\nEOT\n", "value: ", "name: token\n", "op: a\n", "é",
		`resource "kubernetes_secret" "a" {` + "\ndata = {", "create secret --from-literal=", "export ",
	}
	for seed := range testenv.Size[uint64](15000, 4000) {
		g := generator{rand.New(rand.NewPCG(seed, 2))}
		text := pick(g, "", "kind: Secret\ndata:\n  ")
		for range g.IntN(25) {
			text += pick(g, pieces...)
		}
		Inspect("templates/a.yaml", text)
		for _, name := range []string{"a.yaml", "a.md", "a.tf", ".env"} {
			if masked := File(name, text, Hints{}).Text; countLines(masked) != countLines(text) {
				t.Fatalf("%s: %q became %q", name, text, masked)
			}
		}
	}
}
