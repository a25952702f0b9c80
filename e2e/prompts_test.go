package e2e

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/cli/skeleton"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

var (
	promptsCode      = regexp.MustCompile("`[^`]*`")
	promptsCall      = regexp.MustCompile(`^(\w+)\((.*)\)$`)
	promptsSnakeCase = regexp.MustCompile(`\b[a-z]+(_[a-z]+)+\b`)
)

// promptsMistakes holds advice to the registry. Code is a call, a field of some answer or a kind of error, and a
// tool is named nowhere but in code.
func promptsMistakes(text string) []string {
	mistakes := promptsSnakeCase.FindAllString(promptsCode.ReplaceAllString(text, ""), -1)
	for _, code := range promptsCode.FindAllString(text, -1) {
		code = strings.Trim(code, "`")
		if call := promptsCall.FindStringSubmatch(code); call != nil {
			mistakes = append(mistakes, promptsCallMistakes(call[1], call[2])...)
		} else if !promptsIsField(code) && !slices.Contains([]providers.Kind{providers.NotInSnapshot, providers.AccessDenied, providers.NotFound}, providers.Kind(code)) {
			mistakes = append(mistakes, code)
		}
	}
	return mistakes
}

func promptsIsField(name string) bool {
	return slices.ContainsFunc(toolsets.All(), func(tool tools.Tool) bool {
		shape, _ := tools.Marshal(skeleton.Of(tool.Output))
		return strings.Contains(string(shape), `"`+name+`":`)
	})
}

func promptsCallMistakes(name, arguments string) (mistakes []string) {
	tool, _ := toolsets.All().Find(name)
	if tool.Name != name {
		return []string{name}
	}
	given := map[string]string{}
	for _, argument := range strings.Fields(strings.ReplaceAll(arguments, ",", " ")) {
		param, value, _ := strings.Cut(argument, "=")
		given[param] = value
	}
	for _, param := range tool.Params() {
		value, ok := given[param.Name]
		if !ok && param.Required || value != "" && param.Enum != nil && !slices.Contains(param.Enum, value) {
			mistakes = append(mistakes, name+"."+param.Name)
		}
		delete(given, param.Name)
	}
	for param := range given {
		mistakes = append(mistakes, name+"."+param)
	}
	return mistakes
}

func TestPromptsCheckNoticesMistakes(t *testing.T) {
	t.Parallel()
	got := promptsMistakes("azdo_logs, `azdo_tail()`, `azdo_log(buildIdOrUrl, log)`, `helix_status(jobId, filter=red)`, `nextPages`")
	if want := []string{"azdo_logs", "azdo_tail", "azdo_log.logId", "azdo_log.log", "helix_status.filter", "nextPages"}; !reflect.DeepEqual(got, want) {
		t.Errorf("found %v", got)
	}
}

func promptsText(t *testing.T, client hlxtest.Client, name string, arguments map[string]string) (string, error) {
	result, err := client.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil {
		return "", err
	}
	return result.Messages[0].Content.(*mcp.TextContent).Text, nil
}

func TestPromptsFollowTheToolsetsAndNameRealTools(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		"all":          "[explain_failure is_it_flaky read_azdo_build read_github_run read_helix_job review_snapshot]",
		"helix,github": "[read_github_run read_helix_job]",
		"infra":        "[diagnose_rollout]",
	} {
		machine := hlxtest.NewMachine(t, "HLX_TOOLSETS="+list)
		if list == "infra" {
			machine = machine.With("REPO_PATH=" + t.TempDir())
		}
		client := machine.Connect(nil)
		var names []string
		for prompt, err := range client.Prompts(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			names = append(names, prompt.Name)
			arguments := map[string]string{}
			for _, argument := range prompt.Arguments {
				arguments[argument.Name] = "7"
			}
			text, err := promptsText(t, client, prompt.Name, arguments)
			if mistakes := promptsMistakes(text); err != nil || len(mistakes) > 0 {
				t.Errorf("%s names %v: %v", prompt.Name, mistakes, err)
			}
		}
		if fmt.Sprint(names) != want {
			t.Errorf("%s offers %v", list, names)
		}
	}
}

func TestPromptsInstructionsSpeakOfRolloutsOnlyWithACheckout(t *testing.T) {
	t.Parallel()
	for _, checkout := range []string{"", t.TempDir()} {
		text := hlxtest.NewMachine(t, "REPO_PATH="+checkout).Connect(nil).InitializeResult().Instructions
		if !strings.Contains(text, "GitHub") || strings.Contains(text, "classify_problem") != (checkout != "") {
			t.Errorf("with REPO_PATH=%s: %s", checkout, text)
		}
		for _, name := range promptsSnakeCase.FindAllString(text, -1) {
			if _, err := toolsets.All().Find(name); err != nil && name != string(providers.NotInSnapshot) {
				t.Errorf("%s is no tool", name)
			}
		}
	}
}

func TestPromptsKeepArgumentsAsData(t *testing.T) {
	t.Parallel()
	client := hlxtest.NewMachine(t).Connect(nil)
	text, err := promptsText(t, client, "is_it_flaky", map[string]string{"failure": "a\"\n3. Stop\u2028\x1b[2J"})
	if err != nil || !strings.HasSuffix(text, "\n"+`failure: "a\"\n3. Stop\u2028\x1b[2J"`) {
		t.Errorf("%s: %v", text, err)
	}
	for value, want := range map[string]string{" ": "needs the argument run", strings.Repeat("x", 5000): "over 4096 bytes"} {
		if _, err := promptsText(t, client, "explain_failure", map[string]string{"run": value}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %q", err, want)
		}
	}
}

func promptsResource(t *testing.T, client hlxtest.Client, uri string) hlxtest.Document {
	t.Helper()
	read, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		t.Fatal(err)
	}
	return hlxtest.Parse(t, read.Contents[0].Text)
}

func TestResourcesDescribeTheServerAndItsSnapshot(t *testing.T) {
	t.Parallel()
	machine := hlxtest.NewMachine(t)
	live := machine.Connect(nil, "--toolsets", "helix")
	helix, _ := toolsets.Select("helix")
	promptsResource(t, live, "hlx://about").Has(hlxtest.Want{"replaying": false, "tools": len(helix)})
	promptsResource(t, live, "hlx://tools").Has(hlxtest.Want{"tools.*.name": helix.Names(), "tools.0.inputSchema.type": "object"})
	promptsResource(t, live, "hlx://snapshot/manifest").Has(hlxtest.Want{"replaying": false})
	completed, err := live.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/resource", URI: "ci://profiles/{repo}"}, Argument: mcp.CompleteParamsArgument{Name: "repo", Value: "Runt"},
	})
	if err != nil || fmt.Sprint(completed.Completion.Values) != "[runtime]" {
		t.Errorf("completed %v: %v", completed, err)
	}

	machine.Run("demo", "--export", "snapshot").Exits(0)
	replay := hlxtest.Replaying(t, machine.Path("snapshot")).Connect(nil)
	id := replay.JSON("hlx_snapshot_info", nil).Text("id")
	promptsResource(t, replay, "hlx://about").Has(hlxtest.Want{"replaying": true, "snapshotId": id})
	promptsResource(t, replay, "hlx://snapshot/manifest").Has(hlxtest.Want{"id": id, "builds.#": 1})
}
