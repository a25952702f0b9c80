package extract

import (
	"slices"
	"strings"
)

const (
	maxLabelBytes = 96
	maxLabels     = 1000
	// A prefix that a tool might print itself is a label once it has started enough lines in a row: a few, if one of them
	// is otherwise blank or indented, or else so many that begin with different words.
	fewLines       = 3
	differentWords = 8
)

// labelLearner removes the names by which Compose, Turborepo, Nx, pnpm, concurrently, Ant, Cloud Build and act say which
// program printed a line.
type labelLearner struct {
	known map[string]bool
	// numbered says that a line has had concurrently's "[0]". Other tools count from 1.
	numbered bool
	// The prefix of the latest lines, and what has followed it.
	candidate  string
	lines      int
	indented   bool
	firstWords []string
}

// notLabels are what tools put before their own lines.
var notLabels = setOf(`error errors err warning warn note notice info debug trace verbose fatal fail failed failure critical hint help
	panic success ok pass passed command pipeline usage expected actual received got want left right stdout stderr http https`)

// cut splits a line at its label. With news to tell it in, it also learns from the line.
func (b *labelLearner) cut(text string, news *carrierNews) (label, rest string, found bool) {
	label, rest, certain := cutLabelShape(text)
	switch {
	case label == "":
		if news != nil {
			b.lines = 0
		}
		return "", text, false
	case label == "[0]":
		b.numbered = true
		return label, rest, true
	case certain || b.known[label] || b.numbered && hasShape(label, "[0]"):
		return label, rest, true
	case news == nil || !b.learn(label, rest):
		return "", text, false
	}
	news.label = label
	return label, rest, true
}

func (b *labelLearner) learn(label, rest string) bool {
	if b.lines == 0 || label != b.candidate {
		b.candidate, b.lines, b.indented, b.firstWords = label, 0, false, b.firstWords[:0]
	}
	b.lines++
	word := upTo(rest, " ")
	b.indented = b.indented || word == "" || word[0] == '\t'
	if len(b.firstWords) < differentWords && !slices.Contains(b.firstWords, word) {
		b.firstWords = append(b.firstWords, word)
	}
	if b.lines < fewLines || !b.indented && len(b.firstWords) < differentWords || len(b.known) == maxLabels {
		return false
	}
	if b.known == nil {
		b.known = map[string]bool{}
	}
	b.known[strings.Clone(label)] = true
	return true
}

// cutLabelShape splits a line at what may be a label, and says whether the shape alone proves it.
func cutLabelShape(text string) (label, rest string, certain bool) {
	if inner := trimIndent(text); strings.HasPrefix(inner, "[") {
		return cutBracketLabel(inner)
	}
	end := nameEnd(text)
	if end == 0 || end > maxLabelBytes {
		return "", text, false
	}
	name, after := text[:end], text[end:]
	switch {
	case name[end-1] == ':' && (after == "" || after[0] == ' '):
		name = name[:end-1]
		if name == "" || isUpper(name[0]) || isDigit(name[0]) || !isTaskName(name) {
			return "", text, false
		}
		return text[:end], strings.TrimPrefix(after, " "), name[0] == '@' || strings.ContainsAny(name, ":#")
	case after == "":
		return "", text, false
	}
	if rest, barred := strings.CutPrefix(trimIndent(after), "|"); barred && (rest == "" || rest[0] == ' ') && !notLabels.has(name) {
		// Compose numbers the containers that it names itself.
		return name, strings.TrimPrefix(rest, " "), endsWithAny(strings.TrimRight(name, "0123456789"), "-", "_")
	}
	return cutLongLabel(text, end)
}

var inName = func() (table [256]bool) {
	for c := range 256 {
		table[c] = isAlphanumeric(byte(c)) || strings.IndexByte("@/_-.:#", byte(c)) >= 0
	}
	return table
}()

func nameEnd(text string) int {
	for i := range len(text) {
		if !inName[text[i]] {
			return i
		}
	}
	return len(text)
}

// isTaskName recognises "web", "@shop/web" and "web:test:unit", as against a file, a place or a level.
func isTaskName(name string) bool {
	for part := range strings.SplitSeq(strings.TrimPrefix(name, "//#"), ":") {
		if part == "" || !isLetter(part[0]) && part[0] != '@' && part != "//" || hasExtension(part) || notLabels.has(part) {
			return false
		}
	}
	return true
}

// cutBracketLabel splits "[web] text", and act's "[CI/test]   | text".
func cutBracketLabel(text string) (label, rest string, certain bool) {
	end := strings.IndexByte(firstBytes(text, maxLabelBytes), ']')
	if end < 2 || end+1 < len(text) && text[end+1] != ' ' {
		return "", text, false
	}
	name, after := text[1:end], text[end+1:]
	if rest, barred := strings.CutPrefix(trimIndent(after), "|"); barred && strings.HasPrefix(after, "   |") && strings.Contains(name, "/") {
		return text[:end+1], strings.TrimPrefix(rest, " "), true
	}
	if nameEnd(name) < len(name) || notLabels.has(name) || isDigit(name[0]) && !isNumber(name) {
		return "", text, false
	}
	return text[:end+1], strings.TrimPrefix(after, " "), false
}

// cutLongLabel splits the labels of more than one word: pnpm's "packages/web build: " and Cloud Build's
// `Step #1 - "test": `. The first word ends at end.
func cutLongLabel(text string, end int) (label, rest string, certain bool) {
	name := text[:end]
	switch {
	case name == "Step" && strings.HasPrefix(text, "Step #"):
		if label, rest, found := strings.Cut(text, ":"); found && len(label) <= maxLabelBytes {
			return label, strings.TrimPrefix(rest, " "), true
		}
	case text[end] == ' ' && isLetter(name[0]) && strings.Contains(name, "/") && !strings.Contains(name, ":") && !hasExtension(name):
		stop := end + 1 + nameEnd(text[end+1:])
		script, colon := strings.CutSuffix(text[end+1:stop], ":")
		if colon && script != "" && isTaskName(script) && (stop == len(text) || text[stop] == ' ') {
			return text[:stop], strings.TrimPrefix(text[stop:], " "), true
		}
	}
	return "", text, false
}
