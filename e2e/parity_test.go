package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
)

// parityOfTheProcess are the tools that describe the process, not the evidence. They must only refuse alike.
var parityOfTheProcess = []string{"azdo_auth_status", "helix_auth_status", "hlx_snapshot_info"}

// TestParity holds replay to the live answer for seeded random calls of every tool. Only a declared miss may differ.
func TestParity(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"default": nil, "running": nil, "widest": toolsWidest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running, each := name == "running", testenv.Size(25, 6)
			if flags != nil {
				// Here every tool has to succeed once.
				each = max(each, 15)
			}
			w := newToolsWorld(t, simci.Options{PageSize: 1, TestPageSize: 5, OmitExitCodes: running, PlainLinks: running},
				func(b *simci.Build) { b.HelixJobs[2].Expired, b.Artifacts[2].Expired = true, true })
			if running {
				w.sim.StartRetry(w.build.ID)
			}
			replay, live := hlxtest.Replaying(t, w.machine.Snapshot(w.build, flags...)).Connect(nil), hlxtest.NewMachine(t, w.sim.Env()...).Connect(nil)
			parityEvidence(w, live)
			successes, calls, misses := map[string]int{}, 0, 0
			for tool, args := range parityCalls(t, w, replay, each) {
				want, got := live.Try(tool, args), replay.Try(tool, args)
				wantText, gotText := parityText(t, tool, want), parityText(t, tool, got)
				switch calls++; {
				case strings.Contains(gotText, `"kind":"`+string(providers.NotInSnapshot)):
					misses++
					parityDeclaresMiss(t, tool, args, got, flags != nil, w)
				case gotText != wantText:
					toolsSame(t, fmt.Sprint(tool, " ", args), gotText, wantText)
				case !got.IsError && !strings.Contains(gotText, `"ok":false`):
					successes[tool]++
				}
			}
			t.Logf("%d calls, %d missed; equal successes: %v", calls, misses, successes)
			for _, tool := range toolsets.CI().Names() {
				if flags != nil && successes[tool] == 0 && parityElsewhere[tool] == "" {
					t.Errorf("%s never gave the same successful answer; does it have an entry in parityGenerators?", tool)
				}
			}
		})
	}
}

// parityMustHold matches the keys of a build that a collection may not miss, and parityWidestHolds those that the
// widest adds. Evidence that does not exist is left out: it was never asked for.
var (
	parityMustHold    = regexp.MustCompile(`/builds/1600000(/timeline|/logs|/artifacts|/changes/.*|/testruns/pages/.*)?$`)
	parityWidestHolds = regexp.MustCompile(`/builds/1600000/(artifacts/|testruns/\d\d+/)|/attachments/\d+`)
)

func parityDeclaresMiss(t *testing.T, tool string, args hlxtest.Args, got hlxtest.Answer, widest bool, w toolsWorld) {
	t.Helper()
	if !got.IsError {
		hlxtest.Parse(t, got.Text).Has(hlxtest.Want{"complete": false})
	}
	for _, match := range parityMissedKey.FindAllStringSubmatch(got.Text, -1) {
		key := match[1]
		logOfBuild := false
		for id := range w.build.Logs {
			logOfBuild = logOfBuild || strings.HasSuffix(key, fmt.Sprintf("/%d/logs/%d", w.build.ID, id))
		}
		if parityMustHold.MatchString(key) || widest && (logOfBuild || parityWidestHolds.MatchString(key)) {
			t.Errorf("%s %v: %s should have been collected", tool, args, key)
		}
	}
}

var (
	parityMissedKey = regexp.MustCompile(`([^\s"]+) was not collected`)
	// parityVarying matches times of the call, local paths and the marks of a replayed failure.
	parityVarying = regexp.MustCompile(`"(generatedAt|capturedAt|pinnedUntil|localPath)":"(\\.|[^"])*"` +
		`|"source":"snapshot","replayed":true,"recordedAt":"[^"]*",`)
	// parityTransfers matches what a download says of the network: live it is ok once and cached after, as in replay.
	parityTransfers = regexp.MustCompile(`"outcome":"(ok|cached)"|"streamedBytes":\d+|"ok":\d+,"cached":\d+`)
	// parityArchivePart matches how a message names a member, which replay knows only by its archive's failure.
	parityArchivePart = regexp.MustCompile(`/(content|members/[^:"]+): Azure DevOps answered`)
)

// parityText returns an answer's bytes without what may differ, and with the content of the files that it names.
func parityText(t *testing.T, tool string, answer hlxtest.Answer) string {
	t.Helper()
	text := answer.Text
	switch {
	case answer.Failure != nil:
		data, _ := json.Marshal(answer.Failure)
		text = string(data)
	case answer.IsError || answer.StructuredContent == nil:
	case slices.Contains(parityOfTheProcess, tool):
		return ""
	case tool == "helix_download":
		for _, file := range hlxtest.Parse(t, text).Each("downloadedFiles") {
			path := file.Value.(string)
			quoted, _ := json.Marshal(path)
			text = strings.Replace(text, string(quoted), fmt.Sprintf("%s %x", filepath.Base(path), sha256.Sum256([]byte(toolsRead(t, path)))), 1)
		}
	case strings.HasPrefix(tool, "azdo_download_"):
		// The page is cut to a budget that local paths count towards, so the whole report is compared.
		text = parityTransfers.ReplaceAllString(toolsRead(t, hlxtest.Parse(t, text).Text("delivery.localPath")), "")
		text = parityArchivePart.ReplaceAllString(text, "")
	}
	return parityVarying.ReplaceAllString(text, "")
}
