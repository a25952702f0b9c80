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
	// forms are regular expressions over Words, each of which starts and ends with a whole word. NAME stands for an
	// object's name, quoted or not, and GAP for a few words.
	forms []string
}

func say(name string, w weight, forms ...string) signal { return signal{name, w, forms} }

// form compiles its expression only once a text holds the words that it needs.
type form struct {
	literals []string
	regexp   func() *regexp.Regexp
}

type compiledSignal struct {
	signal
	compiled []form
}

var compiledSignals = sync.OnceValue(func() map[Pattern][]compiledSignal {
	expand := strings.NewReplacer("NAME", `["'(\[]?[\w.:/@*-]*["')\]]?`, "GAP", `.{0,120}?`)
	all := map[Pattern][]compiledSignal{}
	for pattern, signals := range signalTable() {
		for _, s := range signals {
			c := compiledSignal{signal: s}
			for _, expression := range s.forms {
				c.compiled = append(c.compiled, newForm(`\b(?:`+expand.Replace(expression)+`)\b`))
			}
			all[pattern] = append(all[pattern], c)
		}
	}
	return all
})

func newForm(expression string) form {
	f := form{regexp: text.LazyRegexp(expression)}
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil {
		for _, literal := range logtext.RequiredLiterals(parsed) {
			f.literals = append(f.literals, strings.ToLower(literal))
		}
	}
	return f
}

func (s compiledSignal) matches(words Words) bool {
	holds := func(literal string) bool { return strings.Contains(string(words), literal) }
	return slices.ContainsFunc(s.compiled, func(f form) bool {
		return (f.literals == nil || slices.ContainsFunc(f.literals, holds)) && f.regexp().MatchString(string(words))
	})
}
