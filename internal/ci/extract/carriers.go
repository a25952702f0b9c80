package extract

import (
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

// maxLayers is how many carriers one line may have, such as a CI's clock, BuildKit's step and Turborepo's task.
const maxLayers = 6

// carriers removes what CI systems and wrappers put before a tool's own words. No parser sees any of it.
type carriers struct {
	// columns is the job and step that "gh run view --log" put before the last line that had a timestamp.
	columns string
	// narrowGap says for each layer that one space follows its clock in this log. Jenkins's pipelines print two, also
	// around a program that prints a clock of its own.
	narrowGap [maxLayers]bool
	buildKit  buildKit
	labels    labelLearner
}

// carrierNews is what a line's carriers tell.
type carrierNews struct {
	job, step string // A step of these names starts.
	label     string // This prefix has turned out to be a label.
	continues bool   // The line goes on from the one before.
}

// source tells apart the programs whose output is mixed in one log. From its highest bits down, it has a hash of a line's
// labels, a hash of the outermost alone, and their number. It is 0 for a line without any.
type source uint32

const (
	layerMask source = 1<<3 - 1
	outerMask source = 1<<15 - 1 - layerMask
)

func (s source) within(label string) source {
	hash := s
	for i := range len(label) {
		hash = (hash ^ source(label[i])) * 16777619
	}
	hash ^= hash >> 16 // Labels often differ in their last byte alone, which would leave the middle bits alike.
	hash *= 0x9e3779b1
	if s != 0 {
		hash = hash&^outerMask | s&outerMask
	}
	return hash&^layerMask | (s+1)&layerMask
}

// isBeside reports whether two sources may run at once, as against one running the other: they are wrapped equally deep,
// or in different outermost labels.
func (s source) isBeside(other source) bool {
	return (s^other)&layerMask == 0 || s != 0 && other != 0 && (s^other)&outerMask != 0
}

// strip fills a line with a text without escapes. Its quoted form keeps the carriers that may tell a reader something, and
// the spaces at its end.
func (c *carriers) strip(l *logLine, text string, news *carrierNews) {
	l.quoted = c.withoutRunnerStamps(text, news)
	text, l.source = c.withoutLabels(trimEnd(l.quoted), 0, news)
	text, repeated := c.buildKit.inClosingRepeat(text)
	if repeated {
		l.quoted, text = "", ""
	}
	l.setText(withoutGoEvent(l, text))
}

// withoutRunnerStamps drops gh's columns, the runner's timestamp, and the stream mark that GitLab puts after it.
func (c *carriers) withoutRunnerStamps(text string, news *carrierNews) string {
	for range maxLayers {
		rest := logtext.StripTimestamp(text)
		switch stamped := len(rest)+len("\ufeff") < len(text); {
		case stamped && isStreamMark(rest):
			news.continues = strings.HasPrefix(rest[3:], "+")
			rest = rest[min(4, len(rest)):]
		case stamped:
		case hasShape(rest, "[0000-00-00T00:00:00.000Z]"): // Jenkins
			rest = strings.TrimPrefix(rest[26:], " ")
		default:
			rest = c.withoutColumns(rest, news)
			if len(rest) == len(text) {
				return rest
			}
		}
		text = rest
	}
	return text
}

// isStreamMark recognises "01O " and "00E+".
func isStreamMark(text string) bool {
	return len(text) >= 3 && (text[2] == 'O' || text[2] == 'E') && isHex(text[:2]) && (len(text) == 3 || text[3] == ' ' || text[3] == '+')
}

func (c *carriers) withoutColumns(text string, news *carrierNews) string {
	if rest, same := strings.CutPrefix(text, c.columns); same && c.columns != "" {
		return rest
	}
	columns := twoColumns(text)
	if columns == "" {
		return text
	}
	rest := text[len(columns):]
	if len(logtext.StripTimestamp(rest))+len("\ufeff") >= len(rest) {
		return text
	}
	c.columns = strings.Clone(columns)
	news.job, news.step, _ = strings.Cut(trimEnd(c.columns), "\t")
	return rest
}

// twoColumns returns the start of a text up to its second tab, if both columns hold something.
func twoColumns(text string) string {
	first := strings.IndexByte(firstBytes(text, 300), '\t')
	if first <= 0 {
		return ""
	}
	second := strings.IndexByte(firstBytes(text[first+1:], 300), '\t')
	if second <= 0 {
		return ""
	}
	return text[:first+second+2]
}

// withoutLabels drops clocks and labels, layer by layer. It learns new labels only if it is given news to tell that in.
func (c *carriers) withoutLabels(text string, from source, news *carrierNews) (string, source) {
	for layer := range maxLayers {
		if text == "" {
			break
		}
		if rest := c.withoutClock(text, layer); len(rest) < len(text) {
			text = c.withoutRunnerStamps(rest, &carrierNews{})
			continue
		}
		name, rest, found := c.buildKit.cutStep(text)
		if !found {
			name, rest, found = c.labels.cut(text, news)
		}
		if !found {
			break
		}
		text, from = c.withoutRunnerStamps(rest, &carrierNews{}), from.within(name)
	}
	return text, from
}

// withoutClock drops a time in the forms of Jenkins, TeamCity, AppVeyor, Bazel, Netlify and Vercel, or with a date.
func (c *carriers) withoutClock(text string, layer int) string {
	if len(text) < len("00:00:00") {
		return text
	}
	switch first := text[0]; {
	case first == '[' || first == '(':
		rest, timed := cutTime(text[1:])
		if timed && startsWithAny(rest, "]", ")") {
			return withoutTeamCityLevel(rest[1:])
		}
	case isDigit(first):
		if rest, timed := cutTime(text); timed && (rest == "" || rest[0] == ' ') {
			return c.withoutGap(rest, layer)
		}
	case first == 'D' && strings.HasPrefix(text, "DEBUG util.py:"): // mock, which relays all output at this level
		return strings.TrimPrefix(strings.TrimPrefix(skipDigits(text[len("DEBUG util.py:"):]), ":"), "  ")
	}
	return text
}

// cutTime skips a time of day, with its date, fraction and zone if it has them.
func cutTime(text string) (rest string, found bool) {
	if hasShape(text, "0000-00-00") && len(text) > 11 {
		text = text[11:]
	}
	switch {
	case hasShape(text, "00:00:00"):
		rest = text[8:]
	case hasShape(text, "0:00:00 AM:"), hasShape(text, "0:00:00 PM:"):
		rest = text[7:]
	default:
		return text, false
	}
	if startsWithAny(rest, ".", ",") {
		rest = skipDigits(rest[1:])
	}
	if hasShape(rest, "+00:00") || hasShape(rest, "-00:00") {
		return rest[6:], true
	}
	rest, _ = cutAnyPrefix(rest, "Z", " AM:", " PM:")
	return rest, true
}

func (c *carriers) withoutGap(rest string, layer int) string {
	if len(rest) > 1 && rest[1] != ' ' {
		c.narrowGap[layer] = true
	}
	if c.narrowGap[layer] {
		return rest[min(1, len(rest)):]
	}
	return rest[min(2, len(rest)):]
}

// withoutTeamCityLevel drops the space or fastlane's colon after a clock in brackets, or "W:\t [Step 1/2] ".
func withoutTeamCityLevel(rest string) string {
	if len(rest) < 2 || rest[1] != ':' {
		return strings.TrimPrefix(strings.TrimPrefix(rest, ":"), " ")
	}
	rest = trimIndent(rest[2:])
	if _, said, closed := strings.Cut(rest, "]"); closed && strings.HasPrefix(rest, "[Step ") {
		return strings.TrimPrefix(said, " ")
	}
	return rest
}
