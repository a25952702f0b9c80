package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// logLine is a line as a terminal would show it, with what the prefilter saw in it. Each of its three texts is the end
// of the one before.
type logLine struct {
	quoted  string // Without colours and the runner's own stamps.
	text    string // As its tool printed it: without any carrier.
	body    string // Without indentation and the runner's mark of an error.
	number  int
	order   int
	parsers uint64   // A bit for each parser whose cue occurs.
	symptom *symptom // The phrase that says most about the kind of failure, if any.
	alarm   float32  // How much the wording sounds like a failure, from 0 to 1.
	source  source
	hit     uint16 // Where in body the most alarming phrase starts.
	marker  marker
	cued    bool // A parser's cue occurs, and not only its first byte.
	flagged bool // The CI system marked the line as an error.
	relay   bool // It says that something failed, and not why.
}

func (l *logLine) indent() int { return len(l.text) - len(trimIndent(l.text)) }

// setText takes what is left of the line after its carriers.
func (l *logLine) setText(text string) {
	l.text = text
	l.body, l.flagged = withoutErrorMark(trimIndent(text))
}

// withoutErrorMark removes the mark by which a runner shows an error: in its log, in a workflow command that it did not
// take, or in a copy of GitHub's page, which only what follows tells from a tool's own "Error: ".
func withoutErrorMark(body string) (rest string, flagged bool) {
	if body == "" || body[0] != '#' && body[0] != ':' && body[0] != 'E' {
		return body, false
	}
	if rest, ok := strings.CutPrefix(body, "##[error]"); ok {
		return trimIndent(rest), true
	}
	if startsWithAny(body, "::error ", "::error::") {
		if _, rest, ok := strings.Cut(body[2:], "::"); ok {
			return trimIndent(rest), true
		}
	}
	if rest, ok := strings.CutPrefix(body, "Error: "); ok && !strings.HasPrefix(rest, " ") {
		if _, _, said, located := cutLocation(rest); located && said != "" || isExitNotice(rest) {
			return rest, true
		}
	}
	return body, false
}

// ownLine returns a line that shares no memory with the chunk that it was read from.
func ownLine(l logLine) logLine {
	l.quoted = strings.Clone(l.quoted)
	l.text, l.body = l.quoted[len(l.quoted)-len(l.text):], l.quoted[len(l.quoted)-len(l.body):]
	return l
}

func ownLines(lines []logLine) {
	for i := range lines {
		lines[i] = ownLine(lines[i])
	}
}

// markedLine reads a text that is no part of a log.
func markedLine(text string) logLine {
	l := logLine{quoted: text[:min(len(text), maxLineBytes)]}
	l.setText(l.quoted)
	sharedPrefilter().mark(&l)
	return l
}

// caretColour is a colour whose escape byte was stored as "^[". It is narrow because "^[[:alpha:]]" is a pattern.
var caretColour = text.LazyRegexp(`\^\[\[[0-9;]*[mK]`)

// withoutEscapes drops colours, links and the notes that CI systems hide in a line, which is all that matching needs.
// Quoting escapes whatever else is left.
func withoutEscapes(text string) string {
	if strings.IndexByte(text, '^') >= 0 && strings.Contains(text, "^[[") {
		text = caretColour().ReplaceAllString(text, "")
	}
	at := strings.IndexByte(text, 0x1b)
	if at < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for ; at >= 0; at = strings.IndexByte(text, 0x1b) {
		out.WriteString(text[:at])
		text = afterEscape(text[at+1:])
	}
	out.WriteString(text)
	return out.String()
}

// afterEscape skips the sequence that an escape byte has just opened.
func afterEscape(text string) string {
	switch {
	case strings.HasPrefix(text, "[8mha:"): // A console note of Jenkins, which the next escape ends.
		return text[max(strings.IndexByte(text, 0x1b), 0):]
	case strings.HasPrefix(text, "["):
		end := 1
		for end < len(text) && text[end] >= ' ' && text[end] < '@' {
			end++
		}
		return text[min(end+1, len(text)):]
	case startsWithAny(text, "]", "_"): // A link, a title or Buildkite's timestamp.
		if end := strings.IndexAny(text, "\a\x1b"); end >= 0 {
			return strings.TrimPrefix(text[end+1:], `\`)
		}
	case strings.HasPrefix(text, "(B"):
		return text[2:]
	}
	return text
}
