package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/completion"
	"github.com/hlx/hlx/internal/cli/reference"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
)

func TestGeneratedReferences(t *testing.T) {
	for _, page := range []reference.Page{reference.CommandsPage, reference.ToolsPage} {
		var text bytes.Buffer
		if err := manualOf(newApp()).Write(&text, page); err != nil {
			t.Fatal(err)
		}
		testenv.Generated(t, "docs/"+string(page), text.Bytes())
	}
}

func TestGeneratedInputSchemas(t *testing.T) {
	for _, tool := range toolsets.All() {
		var schema bytes.Buffer
		if err := printJSON(&schema, tool.InputSchema()); err != nil {
			t.Fatal(err)
		}
		testenv.Generated(t, "internal/cli/testdata/schemas/"+tool.Name+".json", schema.Bytes())
	}
	files, _ := os.ReadDir(filepath.Join("testdata", "schemas"))
	for _, file := range files {
		if !slices.Contains(toolsets.All().Names(), strings.TrimSuffix(file.Name(), ".json")) {
			t.Errorf("the tool of %s is gone, which breaks its callers", file.Name())
		}
	}
}

func TestEveryToolDeclaresItself(t *testing.T) {
	for _, tool := range toolsets.All() {
		if tool.Effects == 0 || len(tool.Description) < 40 {
			t.Errorf("%s lacks effects or a useful description", tool.Name)
		}
		// A union of types, or a schema that is only true, does not decode.
		var schema struct {
			Type       string
			Properties map[string]struct {
				Type  string
				Items struct{ Type string }
			}
		}
		if err := json.Unmarshal(tool.InputSchema(), &schema); err != nil || schema.Type != "object" || len(schema.Properties) != len(tool.Params()) {
			t.Errorf("%s: %v in %s", tool.Name, err, tool.InputSchema())
		}
		for name, property := range schema.Properties {
			if property.Type == "" || property.Type == tools.TypeArray && property.Items.Type == "" {
				t.Errorf("%s: %s is not typed", tool.Name, name)
			}
		}
	}
}

func TestEveryProviderToolHasACommand(t *testing.T) {
	manual := manualOf(newApp())
	chosen, _ := toolsets.Select("azdo,helix")
	for _, tool := range chosen {
		if toolsets.Of(tool) != "" && manual.Find(tool.Name) == nil {
			t.Errorf("%s has no command", tool.Name)
		}
	}
}

// The parser panics at a flag that is defined twice, as when a tool gains a parameter named like a command's own flag.
func TestNoCommandRepeatsAFlag(t *testing.T) {
	for _, command := range manualOf(newApp()).Commands {
		var names []string
		for _, flag := range command.Flags {
			names = append(names, flag.Names()...)
		}
		if slices.Sort(names); len(slices.Compact(slices.Clone(names))) != len(names) {
			t.Errorf("%s: %v", command.Path, names)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"az":                             "azdo",
		"azdo test-r":                    "test-runs test-results",
		"azdo evidence ":                 "plan",
		"describe azdo time":             "timeline",
		"test-results job item --inc":    "--include-passed",
		"azdo timeline 5 --all --proj":   "--projection",
		"azdo timeline --projection c":   "compact",
		"azdo timeline --projection = c": "compact",
		"azdo timeline --projection=c":   "--projection=compact",
		"azdo timeline --output ":        "",
		"--toolsets azdo sna":            "snapshot",
		"completion f":                   "fish",
		"_":                              "",
	} {
		words := strings.Split(line, " ")
		got := completion.Candidates(newApp(), map[string][]string{"completion": completion.Shells()}, words[:len(words)-1], words[len(words)-1])
		if strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q", line, got)
		}
	}
}

func TestScreenKeepsProviderTextOnItsLine(t *testing.T) {
	var plain, coloured bytes.Buffer
	hostile := tools.Null("a\x1b[2J\n::error::b")
	screen{w: &plain}.line("%s %s", hostile, outcome("failed"))
	screen{w: &coloured, colour: true}.line("%s", bold(hostile))
	if plain.String() != "a\\n::error::b failed\n" || coloured.String() != "\x1b[1ma\\n::error::b\x1b[0m\n" {
		t.Errorf("%q and %q", &plain, &coloured)
	}
}
