package server

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/ci/history"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// privatePaths takes the server's own paths out of errors and warnings. Evidence is never passed through it, since a
// log may well mention the same folders.
type privatePaths struct{ pattern *regexp.Regexp }

// newPrivatePaths takes the checkout's folder too, which the settings may give as a pattern.
func newPrivatePaths(s settings.Settings, checkout string) privatePaths {
	home, _ := os.UserHomeDir()
	series, _ := seriesOf(s.Snapshot)
	var roots []string
	for _, path := range []string{s.CacheDir, s.DataDir, s.Snapshot, series, s.KnownIssues, s.ConfigFile, s.ConfigDir, checkout, home, os.TempDir()} {
		absolute, _ := filepath.Abs(path)
		if path == "" || absolute == filepath.Dir(absolute) {
			continue
		}
		resolved, _ := filepath.EvalSymlinks(absolute)
		for _, root := range []string{absolute, cmp.Or(resolved, absolute)} {
			// Messages and JSON double the backslashes of a Windows path.
			roots = append(roots, regexp.QuoteMeta(root), regexp.QuoteMeta(strings.Trim(strconv.Quote(root), `"`)))
		}
	}
	slices.SortFunc(roots, func(a, b string) int { return len(b) - len(a) })
	return privatePaths{regexp.MustCompile(`(^|[\s"'(=])(?:` + strings.Join(roots, "|") + `)(?:(?:/|\\+)[^\s"':;,()\\]+)*([^\w-]|$)`)}
}

func (p privatePaths) hide(message string) string {
	// A match takes the space after it, which a path that follows needs.
	for range 2 {
		message = p.pattern.ReplaceAllString(message, "${1}"+text.HiddenPath+"${2}")
	}
	return message
}

func (p privatePaths) hideEach(texts []string) {
	for i, text := range texts {
		texts[i] = p.hide(text)
	}
}

// hiddenJSON is a value that is encoded without paths.
type hiddenJSON struct {
	value any
	privatePaths
}

var jsonString = text.LazyRegexp(`"(?:[^"\\]|\\.)*"`)

// MarshalJSON decodes each string to search it, since in JSON a path at the start of a line follows the letter n.
func (h hiddenJSON) MarshalJSON() ([]byte, error) {
	data, err := tools.Marshal(h.value)
	return jsonString().ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) == nil && h.pattern.MatchString(text) {
			quoted, _ = tools.Marshal(h.hide(text)) // A string always encodes.
		}
		return quoted
	}), err
}

// hideInContent is for the text of a failed call, which is a message or else a whole answer.
func (p privatePaths) hideInContent(text string) string {
	if data, err := (hiddenJSON{json.RawMessage(text), p}).MarshalJSON(); err == nil {
		return string(data)
	}
	return p.hide(text)
}

// hideIn returns an error without paths that is still of its kind.
func (p privatePaths) hideIn(err error) error {
	if err == nil || !p.pattern.MatchString(err.Error()) {
		return err
	}
	if failure := providers.AsError(err); failure != nil {
		hidden := *failure
		hidden.Message = p.hide(failure.Message)
		return &hidden
	}
	return hiddenError{err, p.hide(err.Error())}
}

// withoutPaths takes out every absolute path, since a gap can quote the disk of another machine.
func withoutPaths(gaps []manifest.Gap) []manifest.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].Message = text.WithoutPaths(gaps[i].Message)
	}
	return gaps
}

type hiddenError struct {
	cause   error
	message string
}

func (e hiddenError) Error() string { return e.message }

func (e hiddenError) Unwrap() error { return e.cause }

// shield hides paths where they arise, since tools also quote failures in answers that succeed.
func (p privatePaths) shield(env tools.Env) *tools.Env {
	screen(&env, p.hideIn, false)
	env.Delivery, env.History = privateDelivery{env.Delivery, p}, privateHistory{env.History, p}
	return &env
}

type privateDelivery struct {
	delivery tools.Delivery
	privatePaths
}

func (p privateDelivery) Publish(ctx context.Context, payload delivery.Payload) (delivery.Receipt, error) {
	receipt, err := p.delivery.Publish(ctx, payload)
	receipt.LocalPath = ""
	return receipt, p.hideIn(err)
}

func (p privateDelivery) Open(ctx context.Context, evidenceID string) (*os.File, delivery.Receipt, error) {
	file, receipt, err := p.delivery.Open(ctx, evidenceID)
	receipt.LocalPath = ""
	return file, receipt, p.hideIn(err)
}

type privateHistory struct {
	history tools.History
	privatePaths
}

func (p privateHistory) Record(ctx context.Context, runs ...history.Surveyed) error {
	return p.hideIn(p.history.Record(ctx, runs...))
}

func (p privateHistory) Find(ctx context.Context, query history.Query) (history.Answer, error) {
	answer, err := p.history.Find(ctx, query)
	p.hideEach(answer.Warnings)
	return answer, p.hideIn(err)
}

func (p privateHistory) Survey(ctx context.Context, limit int) (history.Survey, error) {
	survey, err := p.history.Survey(ctx, limit)
	p.hideEach(survey.Warnings)
	return survey, p.hideIn(err)
}

func (p privateHistory) AddNote(ctx context.Context, signature string, note history.Note) (bool, error) {
	added, err := p.history.AddNote(ctx, signature, note)
	return added, p.hideIn(err)
}
func (p privateHistory) AddIssue(ctx context.Context, owner string, issue history.Issue) (int, error) {
	id, err := p.history.AddIssue(ctx, owner, issue)
	return id, p.hideIn(err)
}

func (p privateHistory) FindIssues(ctx context.Context, owner, checkout, pattern string) (history.Issues, error) {
	issues, err := p.history.FindIssues(ctx, owner, checkout, pattern)
	p.hideEach(issues.Warnings)
	return issues, p.hideIn(err)
}
