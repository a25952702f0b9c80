package infra

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/gitops/playbook"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const maxLogChars = 5_000_000

type compressInput struct {
	LogText  string `json:"log_text" required:"true" doc:"The log"`
	MaxChars int    `json:"max_chars" default:"2500" min:"1" max:"1000000" doc:"Most characters in the excerpt"`
}

type compressed struct {
	LogType     string   `json:"log_type"`
	Signals     []string `json:"signals"`
	Suggestions []string `json:"suggestions"`
	Excerpt     string   `json:"excerpt"`
	// ExcerptLines has the log's number for each line of the excerpt.
	ExcerptLines []int `json:"excerpt_lines"`
	TotalLines   int   `json:"total_lines"`
	// ErrorLines counts the lines that read as errors, and OmittedErrors those of them that the excerpt lacks.
	ErrorLines    int `json:"error_lines"`
	OmittedErrors int `json:"omitted_errors"`
	// ShortenedLines counts the lines of the excerpt that are not whole.
	ShortenedLines int `json:"shortened_lines"`
}

func (extract Extractor) compressLogs(ctx context.Context, env *tools.Env, in compressInput) (answer Answer[compressed], err error) {
	take := newIntake(env, maxLogChars, maxLogChars)
	text := take.text("log_text", in.LogText)
	if take.err != nil {
		return answer, take.err
	}
	e, err := excerptOf(ctx, extract, text, in.MaxChars)
	if err != nil {
		return answer, err
	}
	data := compressed{
		LogType: "generic", Signals: []string{}, Suggestions: []string{}, TotalLines: e.total, ErrorLines: e.errors,
		OmittedErrors: e.errors - e.errorsKept, ShortenedLines: e.shortened,
	}
	data.Excerpt, data.ExcerptLines = e.inOrder()
	data.noteSignals(playbook.WordsOf(text))
	return Answered(data.summary(), nil, data), nil
}

func (c *compressed) noteSignals(words playbook.Words) {
	note := func(seen bool, signal, suggestion string) bool {
		if seen {
			c.Signals, c.Suggestions = append(c.Signals, signal), append(c.Suggestions, suggestion)
		}
		return seen
	}
	tekton := note(words.HasAny("tekton", "taskrun", "pipelinerun"), "Tekton run",
		"Find the first step that failed, since later ones are skipped, and check its Task's parameters, workspaces and ServiceAccount.")
	argo := note(words.HasAny("argocd", "comparisonerror", "sync failed"), "Argo CD",
		"Check the Application's source and destination with inspect_argocd, then follow the playbook argocd_out_of_sync.")
	note(words.HasAny("crashloopbackoff", "crash loop", "back-off restarting", "restarting failed container", "oomkilled"), "restart loop",
		"Read the last run's output with kubectl_logs_previous, and follow the playbook crashloop_backoff.")
	note(words.HasAny("imagepullbackoff", "errimagepull", "back-off pulling image", "failed to pull image", "pull access denied"), "image pull failure",
		"Check the image's name, tag and pull secret, as the playbook image_pull_backoff does.")
	note(words.HasAny("forbidden") && words.HasAny("serviceaccount", "service account"), "ServiceAccount denied",
		"Give check_manifests the service_account, verb and resource of the denial, as the playbook rbac_denial does.")
	switch {
	case tekton:
		c.LogType = "tekton"
	case argo:
		c.LogType = "argocd"
	}
}

func (c *compressed) summary() string {
	said := fmt.Sprintf("Kept %d of %s of this %s log", len(c.ExcerptLines), text.Count(c.TotalLines, "line"), c.LogType)
	if c.ShortenedLines > 0 {
		said += fmt.Sprintf(" (%d shortened)", c.ShortenedLines)
	}
	if c.ErrorLines == 0 {
		said += "; no line reads as an error"
	} else {
		said += fmt.Sprintf(", with %d of its %s", c.ErrorLines-c.OmittedErrors, text.Count(c.ErrorLines, "error line"))
	}
	if len(c.Signals) > 0 {
		said += ". Signals: " + strings.Join(c.Signals, ", ")
	}
	return said + "."
}

// severity is how a line of a service's log reads.
type severity uint8

const (
	calm severity = iota
	// mentioned is an error's word at a lesser level, which is how Argo CD logs a sync that failed.
	mentioned
	// reported is an error by its level or, in a line that has none, by its words.
	reported
)

var errorStems = [...]string{
	"error", "fail", "fatal", "exception", "denied", "crash", "timeout", "refused", "panic", "forbidden", "timed out", "oomkilled",
	"back-off", "backoff", "deadline exceeded", "unable to", "cannot ", "could not", "segmentation fault", "out of memory",
}

// The expressions read lower-case text.
var (
	// levelMark finds the level of klog, of JSON and logfmt, or of a plain line.
	levelMark = text.LazyRegexp(`(?:^|z )([iwef])\d{4} \d\d:|\b(?:level|lvl|severity|levelname)"?[=:] ?"?(\w+)|^[^a-z]*(?:t[\d:.,+-]+z?[^a-z]*)?(info|debug|trace|warn|warning|crit|emerg)\b`)
	// noError finds an error's word in a setting, an empty field or a count of none.
	noError = text.LazyRegexp(`(?:error|fail|exception)\w*"? ?[=:] ?(?:(?:null|nil|false|0)(?:$|[\s,}])|<nil>|""|\[\])|\b(?:0|no|without) (?:error|fail)|timeout\w*"? ?[=:] ?"?\d|failover`)
)

// stemAt returns where the first word of an error is, or -1.
func stemAt(lower string) int {
	first := -1
	for _, stem := range errorStems {
		if at := strings.Index(lower, stem); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

func severityOf(line string) severity {
	lower, level := strings.ToLower(line), ""
	if mark := levelMark().FindStringSubmatch(lower); mark != nil {
		level = cmp.Or(mark[1:]...)
	}
	switch {
	case slices.Contains([]string{"e", "f", "err", "error", "fatal", "panic", "crit", "critical", "emerg", "50", "60"}, level):
		return reported
	case isFrame(line) || stemAt(lower) < 0 || stemAt(noError().ReplaceAllString(lower, "")) < 0:
		return calm
	case level != "":
		return mentioned
	}
	return reported
}

// isFrame recognises a line of a stack trace, whose names may hold any word.
func isFrame(line string) bool {
	body := strings.TrimLeft(line, " \t")
	return len(body) < len(line) && (strings.HasPrefix(body, "at ") || strings.HasPrefix(body, `File "`) || strings.HasPrefix(body, "/"))
}

// wording is the same for lines that differ only in their times, counters and addresses.
func wording(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, line)
}

// gist shortens a line to a width, keeping what it says of an error.
func gist(line string, width int) string {
	if length(line) <= width {
		return line
	}
	// The values stay encoded, since an escape may stand for a terminal control or for part of a secret.
	var entry struct{ Level, Severity, Msg, Message, Log, Error, Err, Exception json.RawMessage }
	if json.Unmarshal([]byte(line), &entry) == nil {
		if said := bytes.Join([][]byte{entry.Msg, entry.Message, entry.Log, entry.Error, entry.Err, entry.Exception}, []byte(" ")); len(bytes.TrimSpace(said)) > 0 {
			line = ellipsis + text.OneLine(fmt.Sprintf("%s %s %s", entry.Level, entry.Severity, said))
		}
	}
	short, lower := shortened(line, width), strings.ToLower(line)
	if at := stemAt(lower); at >= 0 && stemAt(strings.ToLower(short)) < 0 {
		return shortened(ellipsis+string([]rune(line)[max(length(lower[:at])-width/8, 0):]), width)
	}
	return short
}
