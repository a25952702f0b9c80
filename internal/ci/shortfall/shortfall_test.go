package shortfall

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
)

const (
	build providers.Key = "azdo/acme/web/builds/1"
	job   providers.Key = "helix/jobs/j"
)

func isShort(t *testing.T, key providers.Key, bodies map[providers.Key]string) bool {
	source := testenv.Source{}
	for key, text := range bodies {
		held := source[key]
		held.Data = []byte(text)
		source[key] = held
	}
	return New(all.At(all.Sites{}), false).CheckKey(t.Context(), source, key) != nil
}

func logIsShort(t *testing.T, log string, listed int) bool {
	return isShort(t, build+"/logs/7", map[providers.Key]string{
		build + "/logs/7": log, build + "/logs": fmt.Sprintf(`{"value":[{"id":7,"lineCount":%d}]}`, listed),
		build + "/timeline": `{"records":[{"state":"completed","log":{"id":7}}]}`,
	})
}

func TestEveryWayToCountLinesIsAllowedFor(t *testing.T) {
	for log, most := range map[string]int{
		"": 0, "a": 1, "a\n": 2, "a\r\nb\r\n": 3, "a\r\nb": 2, "10%\r50%\r100%\r\n": 4,
		// A CRLF that two reads divide is one line end.
		strings.Repeat("x", 32<<10-1) + "\r\n": 2,
	} {
		for listed := range most + 2 {
			if got := logIsShort(t, log, listed); got != (listed > most) {
				t.Errorf("%.20q, listed with %d lines: short is %v", log, listed, got)
			}
		}
	}
}

func TestRecordedLogIsWholeByItsOwnCount(t *testing.T) {
	log, err := os.ReadFile(testenv.Shared(t, "wire/azdo/log-get-1613631-88-tail.txt"))
	if err != nil {
		t.Fatal(err)
	}
	if logIsShort(t, string(log), 74) || !logIsShort(t, string(log), 758) {
		t.Error("the last 74 of 758 lines were misjudged")
	}
}

func TestEmptyBodies(t *testing.T) {
	const (
		ran     = `"status":"completed","startTime":"2026-01-01T10:00:00Z","finishTime":"2026-01-01T10:09:00Z"`
		logs    = `{"value":[{"id":1},{"id":2},{"id":3}]}`
		console = job + "/workitems/a/console"
	)
	type bodies = map[providers.Key]string
	for name, c := range map[string]struct {
		key    providers.Key
		body   string
		others bodies
		short  bool
	}{
		"timeline with no records": {build + "/timeline", `{"records":[]}`, bodies{build: `{"result":"failed",` + ran + `}`}, true},
		"cancelled in the queue":   {build + "/timeline", "", bodies{build: `{"result":"canceled",` + ran + `}`}, false},
		"cancelled while it ran":   {build + "/timeline", "", bodies{build: `{"result":"canceled",` + ran + `}`, build + "/logs": logs}, true},
		"just queued":              {build + "/timeline", "", bodies{build: `{"status":"notStarted"}`}, false},
		"earlier attempt": {build + "/timelines/x", "", bodies{
			build + "/timeline": `{"records":[{"previousAttempts":[{"timelineId":"X"}]}]}`,
		}, true},
		"deleted log": {build + "/logs/7", "", bodies{
			build + "/logs": logs, build + "/timeline": `{"records":[{"result":"failed","log":{"id":7}}]}`,
		}, true},
		"unknown log":   {build + "/logs/7", "", bodies{build + "/logs": logs, build + "/timeline": `{"records":[{}]}`}, false},
		"console":       {console, "", bodies{job + "/workitems/a": `{"MachineName":"m","ExitCode":1,"ConsoleOutputUri":"u"}`}, true},
		"dead-lettered": {console, "", bodies{job + "/workitems/a": `{"MachineName":"m","ExitCode":-1,"ConsoleOutputUri":"u"}`}, false},
		"still running": {console, "", bodies{job + "/workitems/a": `{"MachineName":"m"}`}, false},
		"work items":    {job + "/workitems", "[]", bodies{job: `{"Finished":"2026","InitialWorkItemCount":3}`}, true},
		"just sent":     {job + "/workitems", "[]", bodies{job: `{"InitialWorkItemCount":3}`}, false},
	} {
		c.others[c.key] = c.body
		if got := isShort(t, c.key, c.others); got != c.short {
			t.Errorf("%s: short is %v", name, got)
		}
	}
}
