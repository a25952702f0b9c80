package knownissues

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	maxSteps     = 100
	maxStepBytes = 16 << 10
)

// Rule is one known issue.
type Rule struct {
	// Name says where the rule was read. Title and URL are those of its issue, where the file gives them.
	Name, Title, URL string
	// BuildRetry is only passed on: hlx starts no builds.
	BuildRetry        bool
	ExcludeConsoleLog bool

	steps  []step
	doubts []string
}

// step is one entry of a rule: a literal, or a pattern.
type step struct {
	// literal is, for a pattern, lower-case text that every match holds. Looking for it first is many times faster.
	literal string
	pattern *regexp.Regexp
}

func (r *Rule) fill(d document) error {
	messages, messagesErr := entriesOf("ErrorMessage", d.ErrorMessage)
	patterns, patternsErr := entriesOf("ErrorPattern", d.ErrorPattern)
	var retryErr, excludeErr error
	r.BuildRetry, retryErr = flagOf("BuildRetry", d.BuildRetry)
	r.ExcludeConsoleLog, excludeErr = flagOf("ExcludeConsoleLog", d.ExcludeConsoleLog)
	if err := cmp.Or(messagesErr, patternsErr, retryErr, excludeErr); err != nil {
		return err
	}
	entries, add := messages, r.addMessage
	if len(patterns) > 0 {
		if entries, add = patterns, r.addPattern; len(messages) > 0 {
			r.doubts = append(r.doubts, "it has both keys, so ErrorMessage is ignored")
		}
	}
	if len(entries) == 0 {
		return errors.New("ErrorMessage and ErrorPattern are both empty")
	}
	for _, entry := range entries {
		if len(entries) > maxSteps || len(entry) > maxStepBytes {
			return fmt.Errorf("it has more than %d entries, or one of more than %d bytes", maxSteps, maxStepBytes)
		}
		if err := add(entry); err != nil {
			return err
		}
	}
	return nil
}

const spansLines = "an entry has a line break, so it can match a message but never a log; give an array with an entry for each line"

func (r *Rule) addMessage(text string) error {
	if strings.Contains(text, "\n") {
		r.doubts = append(r.doubts, spansLines)
	}
	r.steps = append(r.steps, step{literal: logtext.Clean(text)})
	return nil
}

var (
	// dotnetOnly matches every escape, so that an escaped backslash is not taken for the start of another.
	dotnetOnly    = text.LazyRegexp(`(?s)\\u[0-9a-fA-F]{4}|\\.|\(\?#[^)]*\)`)
	bracketedWord = text.LazyRegexp(`^\[[^\]\\^-]{3,}\]([^*+?{]|$)`)
)

// translate rewrites what .NET's expressions have and Go's spell differently.
func translate(pattern string) string {
	return dotnetOnly().ReplaceAllStringFunc(pattern, func(piece string) string {
		switch {
		case piece[0] == '(':
			return ""
		case piece == `\Z`:
			return `(?:\n?\z)`
		case piece == `\e`:
			return `\x1b`
		case len(piece) == len(`\u0000`):
			return `\x{` + piece[2:] + `}`
		}
		return piece
	})
}

func (r *Rule) addPattern(text string) error {
	source := "(?is)" + translate(text)
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return fmt.Errorf("ErrorPattern is invalid (%.200s); look-around and back-references are not supported, and plain text belongs in ErrorMessage",
			strings.NewReplacer("error parsing regexp: ", "", "(?is)", "").Replace(err.Error()))
	}
	pattern, err := regexp.Compile(source)
	switch {
	case err != nil:
		return err
	case pattern.MatchString("") && pattern.MatchString("\x00"):
		return fmt.Errorf("ErrorPattern %.80q matches every line", text)
	case strings.Contains(text, "\b"):
		return errors.New(`ErrorPattern has a backspace, which is what \b means in JSON; double each backslash`)
	case bracketedWord().MatchString(text):
		r.doubts = append(r.doubts, `ErrorPattern starts with [...], which matches any one of those characters; write \\[ for a bracket`)
	}
	literal := requiredText(tree)
	if strings.Contains(literal, "\n") {
		r.doubts = append(r.doubts, spansLines)
	}
	r.steps = append(r.steps, step{literal: literal, pattern: pattern})
	return nil
}

// requiredText returns the longest ASCII text that every match holds, in lower case.
func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if text := string(tree.Rune); len(text) == len(tree.Rune) {
			return strings.ToLower(text)
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}
