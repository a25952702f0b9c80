package infra

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hlx/hlx/internal/text"
)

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
