package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"runtime"
	"strings"

	"golang.org/x/term"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// screen writes text for people. Every string that it formats is taken for a provider's.
type screen struct {
	w                io.Writer
	terminal, colour bool
}

func newScreen(w io.Writer) screen {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	// The classic Windows console shows colour codes as text.
	capable := os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
	return screen{w: w, terminal: terminal, colour: terminal && capable && os.Getenv("NO_COLOR") == ""}
}

// printText reports a failure to write once, after draw is done.
func printText(w io.Writer, draw func(screen)) error {
	s, buffered := newScreen(w), bufio.NewWriter(w)
	s.w = buffered
	draw(s)
	return buffered.Flush()
}

// tinted is text with the code of its colour.
type tinted struct{ code, text string }

func bold[T ~string](text T) tinted { return tinted{"1", string(text)} }

func faint[T ~string](text T) tinted { return tinted{"2", string(text)} }

// outcome colours a result or state by what it means.
func outcome[T ~string](word T) tinted {
	switch strings.ToLower(string(word)) {
	case "failed", "error", "abandoned", "aborted", "timeout", "missing":
		return tinted{"31", string(word)}
	case "succeeded", "passed", "ok", "cached", "mapped":
		return tinted{"32", string(word)}
	}
	return tinted{"33", cmp.Or(string(word), "none")}
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// line writes one line. No argument can end it early.
func (s screen) line(format string, args ...any) {
	safe := func(text string) string { return lineBreaks.Replace(logtext.Clean(text)) }
	shown := make([]any, len(args))
	for i, arg := range args {
		tint, isTinted := arg.(tinted)
		switch value := reflect.ValueOf(arg); {
		case isTinted && s.colour:
			shown[i] = "\x1b[" + tint.code + "m" + safe(tint.text) + "\x1b[0m"
		case isTinted:
			shown[i] = safe(tint.text)
		case value.Kind() == reflect.String:
			shown[i] = safe(value.String())
		default:
			shown[i] = arg
		}
	}
	fmt.Fprintln(s.w, logtext.Defuse(strings.TrimRight(fmt.Sprintf(format, shown...), " ")))
}

// field writes a labelled value, unless it is empty.
func (s screen) field(label string, value any) {
	if !reflect.ValueOf(value).IsZero() {
		s.line("%-12s %v", label+":", value)
	}
}

// quote writes text of many lines, each behind a bar.
func (s screen) quote(text string) {
	for line := range strings.Lines(text) {
		s.line("    | %s", strings.TrimRight(line, "\r\n"))
	}
}

// note writes a tool's advice, if it gave any.
func (s screen) note(text string) {
	if text != "" {
		s.line("Note: %s", text)
	}
}

// gaps tells what could not be read, and returns the exit status.
func (s screen) gaps(gaps tools.Gaps) error {
	if gaps.Total == 0 {
		return nil
	}
	s.line("Incomplete: reads that failed: %d", gaps.Total)
	s.failures(gaps.Listed...)
	if more := gaps.Total - len(gaps.Listed); more > 0 {
		s.line("  and %d more", more)
	}
	return exitPartial
}

func (s screen) failures(failures ...*providers.Error) {
	for _, failure := range failures {
		if failure != nil {
			s.line("  %s", tools.Explain(failure))
		}
	}
}

// match writes a matching line among its context, which has up to around lines on each side.
func (s screen) match(number int64, line string, context []string, around int) {
	if len(context) == 0 {
		context, around = []string{line}, 0
	}
	first := number - min(int64(around), number-1)
	for i, text := range context {
		if at := first + int64(i); at == number {
			s.line("> %6d: %s", at, bold(text))
		} else {
			s.line("  %6d: %s", at, faint(text))
		}
	}
	if around > 0 {
		s.line("")
	}
}

// joined lists the parts that are not empty.
func joined[T ~string](parts ...T) string {
	return text.Join(", ", converted(parts, func(part T) string { return string(part) })...)
}

// quoted writes text as a JSON string.
func quoted[T ~string](text T) string {
	data, _ := tools.Marshal(string(text))
	return string(data)
}
