package logtext

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// MaxPatternBytes bounds a pattern.
const MaxPatternBytes = 4096

// Pattern is a compiled literal or regular expression, which ignores case. It is safe for concurrent use.
type Pattern struct {
	regex *regexp.Regexp
	// literal is the folded text of a pattern that is no regular expression.
	literal []byte
	// probes find every line that may match. With none, any line may.
	probes   []probe
	required [][][]byte
	// raw leaves a line its ANSI sequences and byte order marks.
	raw bool
	// stamped matches a line without its leading timestamps, and startsInStamp as it stands too.
	stamped, startsInStamp bool
}

// Index tells where in stored logs a pattern is sure not to be. It only saves time.
type Index func(context.Context, *Pattern) RuledOut

// RuledOut reports whether some whole lines of the log with a digest are known to have no match.
type RuledOut func(digest string, offset, size int64) bool

func compilePattern(text string, isRegex bool) (*Pattern, *syntax.Regexp, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, nil, errors.New("pattern is blank; give the text to search for")
	case len(text) > MaxPatternBytes:
		return nil, nil, fmt.Errorf("pattern has %d bytes; shorten it to at most %d", len(text), MaxPatternBytes)
	case !utf8.ValidString(text):
		return nil, nil, errors.New("pattern is not valid UTF-8; search for the readable part of it")
	}
	p := &Pattern{}
	if !isRegex {
		p.literal, text = appendFolded(nil, []byte(text)), regexp.QuoteMeta(text)
	}
	tree, err := syntax.Parse(text, syntax.Perl|syntax.FoldCase)
	if err == nil {
		p.regex, err = regexp.Compile("(?i)" + text)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; use RE2 syntax (no lookaround or backreferences), or search without regex", err)
	}
	for _, literal := range RequiredLiterals(tree) {
		p.probes = append(p.probes, probesFor(literal)...)
	}
	return p, tree, nil
}

// ErrLineBreak refuses a user's pattern that could match nothing.
var ErrLineBreak = errors.New("pattern has a line break, and a match lies within one line; search for one of its lines")

// CompileStamped prepares a pattern that matches a line either as it stands or without its leading timestamps.
func CompileStamped(text string, isRegex bool) (*Pattern, error) {
	p, tree, err := compilePattern(text, isRegex)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, fmt.Errorf("pattern: %w", err)
	}
	p.stamped, p.startsInStamp, p.required = true, canStartInStamp(program), requiredSets(tree)
	return p, nil
}

// NeedsTimestamps is false for a pattern that finds the same lines in a text whose timestamps were left out.
func (p *Pattern) NeedsTimestamps() bool { return p.startsInStamp }

// Required returns sets of literals, folded as a Folder folds a line. A line that matches holds one of every set.
func (p *Pattern) Required() [][][]byte { return p.required }
