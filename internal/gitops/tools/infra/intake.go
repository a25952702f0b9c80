package infra

import (
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/gitops/secretmask"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/internal/tools"
)

// intake makes a caller's texts fit to keep and to show, and notes the first that is past a limit.
type intake struct {
	scrubber *scrub.Scrubber
	// maxEach and maxTotal are in characters.
	maxEach, maxTotal, total int
	err                      error
}

func newIntake(env *tools.Env, maxEach, maxTotal int) *intake {
	scrubber := scrub.New(scrub.Options{Credentials: env.Secrets, KeepSecretShapes: env.KeepSecretShapes})
	return &intake{scrubber: scrubber, maxEach: maxEach, maxTotal: maxTotal}
}

func (in *intake) text(param, given string) string {
	size := length(given)
	in.total += size + 1
	switch {
	case in.err != nil:
	case size > in.maxEach:
		in.err = fmt.Errorf("%s has a text longer than %d characters; shorten it", param, in.maxEach)
	case in.total > in.maxTotal+1:
		in.err = fmt.Errorf("with %s, the texts come to more than %d characters; give fewer or shorter ones", param, in.maxTotal)
	default:
		// Cleaning comes first, since a colour code can split a secret.
		masked := secretmask.Prose(withLineFeeds(logtext.Clean(given)))
		if masked.Withheld == "" {
			return in.scrubber.String(masked.Text)
		}
		in.err = fmt.Errorf("%s %s; shorten it, or take its Secrets out", param, masked.Withheld)
	}
	return ""
}

func (in *intake) trimmed(param, given string) string {
	return strings.TrimSpace(in.text(param, given))
}

// list leaves out blank items.
func (in *intake) list(param string, given []string) []string {
	items := []string{}
	for _, item := range given {
		if item = in.trimmed(param, item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var lineEnd = text.LazyRegexp(`\r+\n`)

// withLineFeeds leaves a carriage return within a line, so that lines keep the numbers that hlx extract gives them.
func withLineFeeds(text string) string { return lineEnd().ReplaceAllLiteralString(text, "\n") }
