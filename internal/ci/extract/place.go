package extract

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// MaxPlaces is the most places that a signal lists.
const MaxPlaces = 50

// Place is a file, and a line in it if one is known.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// withPlace adds a place that is new to a list, if there is room beside the signal's own.
func withPlace(places []Place, place Place) []Place {
	if len(places) >= MaxPlaces-1 || slices.Contains(places, place) {
		return places
	}
	return append(places, Place{strings.Clone(bounded(place.File, MaxMessage)), place.Line})
}

// cutLocation splits "file:12:3: text", "file:12: text", "file(12,3): text" and "file:[12,3] text".
func cutLocation(text string) (file string, line int, rest string, ok bool) {
	for i := 1; i < min(len(text)-1, MaxMessage); i++ {
		if text[i] == ' ' && !isRooted(text) {
			break
		}
		if text[i] != ':' && text[i] != '(' {
			continue
		}
		digits := strings.TrimPrefix(text[i+1:], "[")
		after := skipDigits(digits)
		line, err := strconv.Atoi(digits[:len(digits)-len(after)])
		if err != nil || !hasExtension(text[:i]) || strings.Contains(text[:i], "://") {
			continue
		}
		return text[:i], line, strings.TrimLeft(strings.TrimLeft(after, "0123456789,:-)]"), ": "), true
	}
	return "", 0, text, false
}

func isRooted(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
}

func hasExtension(path string) bool {
	dot := strings.LastIndexAny(path, `./\ `)
	return dot > 0 && path[dot] == '.' && dot < len(path)-1 && isLetter(path[dot+1]) && len(path)-dot <= 11
}

func baseName(path string) string {
	path = strings.TrimRight(path, `/\`)
	return path[strings.LastIndexAny(path, `/\`)+1:]
}

var (
	// spelledPlace is Python's form, or that of .NET in any language.
	spelledPlace = text.LazyRegexp(`File "([^"]+)", line (\d+)|\) [^ ]+ (.+\.[a-z]+):\pL+ (\d+)`)
	wordPlace    = text.LazyRegexp(`((?:[A-Za-z]:)?[^\s():]+\.[A-Za-z]+):(\d+)`)
)

// locate returns the first place in a stack trace that is not in a library or a test framework.
func locate(stackTrace string) (file string, line int) {
	for frame := range strings.Lines(stackTrace) {
		if !containsAny(frame, ":", ", line ") || isInLibrary(frame) || strings.Contains(frame, "http:") || strings.Contains(frame, "https:") {
			continue
		}
		// The patterns are slow on prose, so each sees only what may match.
		if containsAny(frame, `File "`, ".cs:", ".fs:", ".vb:", ":line ") {
			if m := spelledPlace().FindStringSubmatch(frame); m != nil {
				line, _ = strconv.Atoi(m[2] + m[4])
				return bounded(m[1]+m[3], MaxMessage), line
			}
		}
		if m := wordPlace().FindStringSubmatch(strings.TrimPrefix(placeWord(frame), "file://")); m != nil {
			line, _ = strconv.Atoi(m[2])
			return bounded(m[1], MaxMessage), line
		}
	}
	return "", 0
}

// placeWord returns the first word in which a letter, a colon and a digit follow each other.
func placeWord(frame string) string {
	for i := 1; i+1 < len(frame); i++ {
		if frame[i] == ':' && isLetter(frame[i-1]) && isDigit(frame[i+1]) {
			word, _, _ := strings.Cut(frame[strings.LastIndexAny(frame[:i], " (")+1:], " ")
			return word
		}
	}
	return ""
}
