package filetools

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/azdo/download"
)

const codeDiskFull = "insufficient_disk_headroom"

// tally sums up what became of the rows and files.
type tally struct {
	Planning
	members int
	details []Detail
}

func (t *tally) allKept() bool { return t.Failed == 0 && t.Skipped == 0 }

func (t *tally) addRow(row download.Summary) {
	t.members += row.MembersTotal
	switch row.Outcome {
	case download.OK:
		t.OK++
	case download.Cached:
		t.Cached++
	case download.Failed:
		t.Failed++
	case download.Skipped:
		t.Skipped++
	}
}

func (t *tally) addFile(owner string, file download.Result, diskFull bool) {
	if file.Kept() {
		return
	}
	code, message := string(file.Skip), file.SkipMessage
	if file.Error != nil {
		code, message = string(file.Error.Kind), file.Error.Message
	}
	if code == string(providers.NotInSnapshot) {
		// The error's own message ends in a command, which must not be shown cut short.
		message = "not collected; its row's error has the command that collects it"
	}
	message = fmt.Sprintf("%.80s: %.240s", tools.Shown(owner), tools.Shown(message))
	if diskFull {
		code = codeDiskFull
	} else if code == download.SelectionRequired {
		message = "Nothing was fetched. Select by name, id or pattern, or set all."
	}
	if !t.has(code) {
		t.details = append(t.details, Detail{Code: code, Message: message})
	}
	t.details[t.indexOf(code)].Count++
}

func (t *tally) indexOf(code string) int {
	return slices.IndexFunc(t.details, func(detail Detail) bool { return detail.Code == code })
}

func (t *tally) has(code string) bool { return t.indexOf(code) >= 0 }

// recovery returns the same call from its first page, changed so that it can get what this one did not.
func (j *job) recovery() *Recovery {
	params := j.DownloadParams
	params.Offset, params.MemberOffset, params.ViewID, params.Resume = 0, 0, "", true
	params.All = params.All || !j.selected
	params.AllowLarge = params.AllowLarge || j.tally.has(download.PlanningDeferred)
	var kind string
	switch {
	case j.tally.has(codeDiskFull):
		kind = codeDiskFull
	case j.tally.has(string(providers.NotInSnapshot)):
		kind = string(providers.NotInSnapshot)
	case j.tally.has(download.PlanningDeferred), j.tally.has(download.SelectionRequired):
		kind = download.PlanningDeferred
	case j.tally.Failed > 0:
		kind = "resume"
	default:
		return nil
	}
	action := j.action(params, nil)
	recovery := &Recovery{Recovery: *providers.NewRecovery(kind, argvOf(action)), Action: *action}
	if kind == string(providers.NotInSnapshot) {
		recovery.UnsetEnvironment = []string{"HLX_EVAL_SNAPSHOT"}
	}
	return recovery
}

// argvOf spells a call of either download as its command.
func argvOf(action *tools.Action) []string {
	command, positional := "download-artifacts", "buildIdOrUrl"
	if action.Tool == DownloadAttachmentsTool {
		command, positional = "download-test-attachments", "runId"
	}
	argv := []string{"azdo", command, plain(action.Arguments[positional])}
	for _, name := range slices.Sorted(maps.Keys(action.Arguments)) {
		flag := "--" + text.Kebab(name)
		switch value := action.Arguments[name]; {
		case name == positional:
		case string(value) == "true":
			argv = append(argv, flag)
		default:
			argv = append(argv, flag, plain(value))
		}
	}
	return argv
}

// plain returns a JSON string's content, or any other value as it is written.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
