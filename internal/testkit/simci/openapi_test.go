package simci

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

// adapt returns a Swagger schema as JSON Schema. As the service does, it allows null for any property and leaves
// _links free. It is stricter in one way: a misspelt property is an error.
func adapt(schema map[string]any, asValue bool) map[string]any {
	out := map[string]any{}
	for keyword, value := range schema {
		switch keyword {
		case "type", "enum":
			out[keyword] = value
		case "$ref":
			if out[keyword] = value; asValue {
				out["unevaluatedProperties"] = false
			}
		case "items", "additionalProperties":
			out[keyword] = adapt(value.(map[string]any), true)
		case "allOf":
			out[keyword] = mapped(value.([]any), func(base any) any { return adapt(base.(map[string]any), false) })
		case "properties":
			properties := map[string]any{"_links": true}
			for name, property := range value.(map[string]any) {
				if name != "_links" {
					properties[name] = map[string]any{"anyOf": []any{map[string]any{"type": "null"}, adapt(property.(map[string]any), true)}}
				}
			}
			out[keyword] = properties
		}
	}
	return out
}

func compileDefinition(t *testing.T, file, name string) *jsonschema.Schema {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "wire/openapi/"+file))
	if err != nil {
		t.Fatal(err)
	}
	swagger, err := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	definitions := swagger.(map[string]any)["definitions"].(map[string]any)
	for key, definition := range definitions {
		definitions[key] = adapt(definition.(map[string]any), false)
	}
	root := adapt(map[string]any{"$ref": "#/definitions/" + name}, true)
	root["definitions"] = definitions
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:azdo", root); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:azdo")
}

func TestAnswersFitTheOpenAPIDescriptions(t *testing.T) {
	b := Generate(everyOption)
	rejected := &Build{ID: 7, Result: Failed, ValidationErrors: []string{"Unexpected value 'stps'"}}
	c := start(t, Options{}, b, Generate(Spec{ID: 5, Running: true}), rejected)
	run := c.api("test/runs/%d", b.TestRuns[0].ID)
	dataDriven := fmt.Sprintf("%s/results/%d", run, FirstResultID+len(b.TestRuns[0].Results)-1)
	const build, test = "azdo-build.json", "azdo-test.json"
	for _, route := range []struct {
		file, definition string
		list             bool
		address          string
	}{
		{build, "Build", true, c.api("build/builds")},
		{build, "Build", false, c.build("")},
		{build, "BuildDefinitionReference", true, c.api("build/definitions")},
		{build, "Timeline", false, c.build("/timeline")},
		{build, "Timeline", false, c.build("/timeline/%s", b.Earlier[0].ID)},
		{build, "Timeline", false, c.api("build/builds/5/timeline")},
		{build, "BuildLog", true, c.build("/logs")},
		{build, "Change", true, c.build("/changes")},
		{build, "BuildArtifact", true, c.build("/artifacts")},
		{test, "TestRun", true, c.api("test/runs?includeRunDetails=true")},
		{test, "TestCaseResult", true, run + "/results"},
		{test, "TestCaseResult", false, dataDriven + "?detailsToInclude=SubResults"},
		{test, "TestAttachment", true, run + "/attachments"},
		{test, "TestAttachment", true, dataDriven + "/attachments?testSubResultId=3"},
	} {
		schema := compileDefinition(t, route.file, route.definition)
		values := []any{read[any](c, route.address)}
		if route.list {
			values = readList[any](c, route.address)
		}
		if len(values) == 0 {
			t.Errorf("%s gave nothing to check", route.address)
		}
		for _, value := range values {
			if err := schema.Validate(value); err != nil {
				t.Errorf("%s: %v", route.address, err)
				break
			}
		}
		if schema.Validate(map[string]any{"misspelt": true}) == nil || schema.Validate(map[string]any{"id": true}) == nil {
			t.Errorf("the schema of %s accepts anything", route.definition)
		}
	}
}
