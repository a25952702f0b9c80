package text

import "strings"

// maxNearBytes bounds the work, and is past any name that Kubernetes allows.
const maxNearBytes = 320

// Nearest returns the first of the candidates that are fewest edits from a name, with letter case aside. It is "" if
// none is within maxEdits.
func Nearest(name string, candidates []string, maxEdits int) (nearest string) {
	for _, candidate := range candidates {
		if gap := len(name) - len(candidate); len(name) > maxNearBytes || max(gap, -gap) > maxEdits {
			continue
		}
		if edits := distance(strings.ToLower(name), strings.ToLower(candidate)); edits <= maxEdits {
			nearest, maxEdits = candidate, edits-1
		}
	}
	return nearest
}

// distance counts insertions, deletions, changes and swaps of neighbours.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for i := 0; i <= len(a); i++ {
		older, old, row = old, row, older
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = old[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(older[j-2], old[j], row[j-1])
			default:
				row[j] = 1 + min(old[j-1], old[j], row[j-1])
			}
		}
	}
	return row[len(b)]
}

// Suggest returns " Did you mean: name?" for the candidate nearest to given, or "" if none is near.
func Suggest(given string, candidates []string) string {
	const maxEdits = 6
	if near := Nearest(given, candidates, maxEdits); near != "" {
		return " Did you mean: " + near + "?"
	}
	return ""
}
