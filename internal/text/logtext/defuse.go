package logtext

import (
	"regexp"
	"sync"
)

var (
	// Azure Pipelines and GitHub Actions obey these anywhere in a line. Markers such as ##[error] only format a log.
	inlineCommand = lazyRegexp(`(?i)(##vso|##teamcity)(\[)|(##)(\[(?:add-|set-|save-|stop-|remove-|echo|internal-))`)
	// GitHub Actions obeys ::name:: at the start of a line.
	leadingCommand = lazyRegexp(`(?m)((?:^|\r)[\t\p{Z}]*)(::|##\[)`)
)

// Defuse puts a backslash into whatever a pipeline that shows the text would take for a command.
func Defuse(text string) string {
	return leadingCommand().ReplaceAllString(inlineCommand().ReplaceAllString(text, `$1$3\$2$4`), `$1\$2`)
}

// lazyRegexp is text.LazyRegexp, which this package may not import.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
