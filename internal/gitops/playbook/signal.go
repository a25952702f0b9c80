package playbook

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

// weight ranks signals. Messages nest, as when Argo CD quotes Helm or a probe quotes a refused connection, and the one
// that is nearest to the fault should choose the playbook.
type weight int

const (
	// hint is heard in other troubles too.
	hint weight = iota + 1
	// symptom says that something failed, and often quotes why.
	symptom
	// state is a component's own verdict.
	state
	// cause names the fault.
	cause
)

// signal is a kind of message that tells one pattern from the rest.
type signal struct {
	name   string
	weight weight
	forms  []form
}

// say takes regular expressions over Words, each of which starts and ends with a whole word. NAME stands for an
// object's name, quoted or not, and GAP for a few words.
func say(name string, w weight, expressions ...string) signal {
	s := signal{name: name, weight: w}
	expand := strings.NewReplacer("NAME", `["'(\[]?[\w.:/@*-]*["')\]]?`, "GAP", `.{0,120}?`)
	for _, expression := range expressions {
		s.forms = append(s.forms, newForm(`\b(?:`+expand.Replace(expression)+`)\b`))
	}
	return s
}

// form compiles its expression only once a text holds the words that it needs.
type form struct {
	literals []string
	regexp   func() *regexp.Regexp
}

var signals = sync.OnceValue(signalTable)

func newForm(expression string) form {
	f := form{regexp: text.LazyRegexp(expression)}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		for _, literal := range logtext.RequiredLiterals(parsed) {
			f.literals = append(f.literals, strings.ToLower(literal))
		}
	}
	return f
}

func (s signal) matches(words Words) bool {
	holds := func(literal string) bool { return strings.Contains(string(words), literal) }
	return slices.ContainsFunc(s.forms, func(f form) bool {
		return (f.literals == nil || slices.ContainsFunc(f.literals, holds)) && f.regexp().MatchString(string(words))
	})
}
