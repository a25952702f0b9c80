package evidence

import "github.com/hlx/hlx/providers"

// IsDamage reports whether an error says that a snapshot's bytes are damaged. It must end the call: a checkout is one
// whole, and without one file what is said of the others could be wrong too.
func IsDamage(err error) bool {
	failure := providers.AsError(err)
	return failure != nil && failure.Provider == providers.LocalProvider && failure.Kind == providers.InvalidResponse
}
