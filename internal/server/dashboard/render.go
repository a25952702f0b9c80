package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/ci/triage"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed style.css
	styleFile string
	// A browser hashes the style with line feeds, whatever a checkout has made of them.
	style = strings.ReplaceAll(styleFile, "\r\n", "\n")

	// policy allows the one style sheet, and no script at all.
	policy = func() string {
		sum := sha256.Sum256([]byte(style))
		return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
			"'; img-src data:; form-action 'self'; base-uri 'none'"
	}()

	servedTemplates = sync.OnceValue(func() *template.Template { return parse(true) })
	reportTemplates = sync.OnceValue(func() *template.Template { return parse(false) })
)

// parse reads the templates. Those that are not served link to no other page.
func parse(served bool) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"served": func() bool { return served },
		"style":  func() template.CSS { return template.CSS(style) },
		"policy": func() string { return policy },
		"number": number, "count": count, "bytes": text.ByteSize, "when": when, "duration": tools.ShortDuration,
		"tone": tone, "words": words, "branch": shortBranch, "prose": prose, "logLink": logLink, "buildLink": buildLink,
		"withoutPaths": text.WithoutPaths, "minus": func(a, b int) int { return a - b },
	}).ParseFS(templateFiles, "templates/*.html"))
}

// page is the frame around a template.
type page struct {
	Template, Title string
	// Section is the current item of the menu, and Root the relative path to the overview.
	Section, Root string
	Snapshot      *manifest.Overview
	Live          bool
	Body          any
}

func (p page) about(env *tools.Env) page {
	if env != nil {
		p.Snapshot, p.Live = env.Snapshot, env.Snapshot == nil
	}
	return p
}

func (p page) render(w io.Writer) error {
	if p.Template == "report" {
		return reportTemplates().ExecuteTemplate(w, p.Template, p)
	}
	return servedTemplates().ExecuteTemplate(w, p.Template, p)
}

func rootFrom(path string) string {
	return "./" + strings.Repeat("../", max(strings.Count(path, "/")-1, 0))
}

// link pairs up the names and values of a query, and leaves out empty ones.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	// Slashes and colons are legal in a query, and keys read better with them. The dot keeps a colon from being
	// taken for the end of a scheme.
	return strings.TrimSuffix("./"+path+"?"+strings.NewReplacer("%2F", "/", "%3A", ":").Replace(query.Encode()), "?")
}

func buildLink(runURL string) string { return link("build", "run", runURL) }

// logLink leads to a line, or to the end if that is 0.
func logLink(key providers.Key, line any) string {
	n := fmt.Sprint(line)
	if n == "0" {
		return link("log", "key", string(key), "line", "end") + "#end"
	}
	return link("log", "key", string(key), "line", n) + "#L" + n
}

// number groups an integer's digits.
func number(n any) string {
	text := fmt.Sprint(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func count(n any, noun string) string {
	if number(n) != "1" {
		noun = text.Plural(noun)
	}
	return number(n) + " " + noun
}

func when(at time.Time) string {
	if at.IsZero() {
		return "–"
	}
	return at.UTC().Format("2006-01-02 15:04 UTC")
}

// The tones of a state.
const (
	toneBad   = "bad"
	toneWarn  = "warn"
	toneGood  = "good"
	toneBusy  = "busy"
	toneQuiet = "quiet"
)

// tone classes a state of any provider, or of a daemon's run.
func tone(state string) string {
	switch strings.ToLower(state) {
	case "failed", "failure", "timed_out", "startup_failure", "abandoned", "unavailable":
		return toneBad
	case "warned", "partiallysucceeded", "succeededwithissues", "canceled", "cancelled", "action_required", "incomplete", "interrupted":
		return toneWarn
	case "passed", "succeeded", "success", "complete":
		return toneGood
	case "running", "inprogress", "in_progress", "cancelling":
		return toneBusy
	}
	return toneQuiet
}

// words spells a state such as inProgress or timed_out for reading.
func words(state string) string {
	return strings.NewReplacer("_", " ", "inProgress", "in progress", "notStarted", "not started", "partiallySucceeded", "partly succeeded",
		"succeededWithIssues", "with issues").Replace(state)
}

func shortBranch(name string) string {
	if pull, ok := strings.CutPrefix(name, "refs/pull/"); ok {
		return "PR " + strings.TrimSuffix(pull, "/merge")
	}
	return strings.TrimPrefix(name, "refs/heads/")
}

func label(text string) string { return triage.Shorten(text, 300) }

func percent(part, whole float64) string {
	return strconv.FormatFloat(100*part/max(whole, 1), 'f', 2, 64) + "%"
}

// block is a fenced piece of code, or text whose odd spans stood between backticks.
type block struct {
	Code  string
	Spans []span
}

type span struct {
	Text string
	Code bool
}

// prose finds the code in an explanation. Nothing else in it is markup, so it can hold neither a link nor an image.
func prose(text string) (blocks []block) {
	for i, part := range paired(text, "```") {
		if i%2 == 1 {
			if language, code, ok := strings.Cut(part, "\n"); ok && !strings.Contains(strings.TrimSpace(language), " ") && strings.TrimSpace(code) != "" {
				part = code
			}
			blocks = append(blocks, block{Code: strings.TrimRight(part, "\r\n ")})
			continue
		}
		var spans []span
		for j, piece := range paired(strings.TrimSpace(part), "`") {
			spans = append(spans, span{piece, j%2 == 1})
		}
		if strings.TrimSpace(part) != "" {
			blocks = append(blocks, block{Spans: spans})
		}
	}
	return blocks
}

// paired splits text at a mark, but not at a last one that has no partner.
func paired(text, mark string) []string {
	return strings.SplitN(text, mark, strings.Count(text, mark)/2*2+1)
}
