package daemon

import (
	"errors"

	"github.com/hlx/hlx/collector"
	"github.com/hlx/hlx/internal/text"
)

var flagName = text.LazyRegexp(`\B--[a-z]+(-[a-z]+)*`)

// keysForFlags rewords a message about --log-scope as one about logScope.
func keysForFlags(message string) string {
	return flagName().ReplaceAllStringFunc(message, func(flag string) string { return collector.OptionKey(flag[2:]) })
}

func withKeysForFlags(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(keysForFlags(err.Error()))
}
