package kube

import "github.com/hlx/hlx/internal/text"

// Nearest returns the candidate that a name is most likely a slip for, or "". It is at most two edits away, or one for
// a short name, and keeps some of the name.
func Nearest(name string, candidates []string) string {
	if len(name) < 6 {
		return text.Nearest(name, candidates, min(1, len(name)-1))
	}
	return text.Nearest(name, candidates, 2)
}
