package timelinetools

import (
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

// Bounds on provider text, in code points. The service itself cuts an issue at about 4,000.
const (
	maxLabelRunes   = 1000
	maxMessageRunes = 8000
)

// clip cleans provider text and bounds it, marking a cut.
func clip(text string, maxRunes int) string {
	return logtext.Shorten(logtext.Clean(text), maxRunes, "…")
}

// label shows a name, id or state.
func label(text string) string { return clip(text, maxLabelRunes) }

// nullable is label for a field that is null when empty.
func nullable(text string) tools.Null { return tools.Null(label(text)) }

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// normalize removes what differs between two prints of one message.
func normalize(message string) string {
	lines := strings.Split(lineEndings.Replace(message), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(logtext.StripTimestamp(logtext.Clean(line)), " \t")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}
