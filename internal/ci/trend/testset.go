package trend

import (
	"hash/fnv"
	"slices"
	"strings"
	"unicode"
)

// TestSet is the names of tests, at eight bytes each, since a window of runs may have millions.
type TestSet []uint64

// NewTestSet returns the set of some names.
func NewTestSet(names ...string) (set TestSet) {
	for _, name := range names {
		set = append(set, hashOf(name))
	}
	return set.sorted()
}

func (s TestSet) sorted() TestSet {
	slices.Sort(s)
	return slices.Compact(s)
}

// Has looks for a test, whatever signs stand between the parts of its name.
func (s TestSet) Has(name string) bool {
	_, found := slices.BinarySearch(s, hashOf(name))
	return found
}

func hashOf(name string) uint64 {
	hash := fnv.New64a()
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return unicode.IsSpace(r) || r == '.' || r == '›' }) {
		_, _ = hash.Write([]byte(word + " "))
	}
	return hash.Sum64()
}
