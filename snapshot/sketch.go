package snapshot

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
)

const (
	sketchSize = 64
	// minShared of a sketch's features make an earlier body worth using as a dictionary. Asking for fewer keeps a
	// stale dictionary too long, and asking for more makes too many bodies stand alone.
	minShared = 0.25
	// maxHolders bounds the work for a feature that every log has, and maxFeatures the memory of the whole index.
	maxHolders  = 8
	maxFeatures = 1 << 17
)

// gear is fixed, so that the same evidence always gives the same pack.
var gear = sync.OnceValue(func() (table [256]uint32) {
	random := rand.NewPCG(1, 2)
	for i := range table {
		table[i] = uint32(random.Uint64())
	}
	return table
})

// sketch returns the smallest hashes of some of a text's 32-byte windows. Two texts share about as much of their
// sketches as of their content, so it finds an earlier log of the same step without knowing what a step is.
func sketch(text []byte) []uint32 {
	table := gear()
	var features []uint32
	var hash uint32
	for _, c := range text {
		// One window in 64 is sampled, and the product spreads its remaining bits.
		if hash = hash<<1 + table[c]; hash>>26 == 0 {
			features = append(features, hash*2654435761)
		}
	}
	slices.Sort(features)
	features = slices.Compact(features)
	// A base's sketch is kept, and must not keep all the samples with it.
	return slices.Clone(features[:min(sketchSize, len(features))])
}

// likeness finds, among the bodies that stand alone, the one most like another.
type likeness struct {
	// holders maps a feature to the latest bodies that have it. older is the generation before, kept while it is useful.
	holders, older map[uint32][]int32
}

func (l *likeness) add(body int, features []uint32) {
	if l.holders == nil || len(l.holders) > maxFeatures {
		l.holders, l.older = map[uint32][]int32{}, l.holders
	}
	for _, feature := range features {
		holders := l.holders[feature]
		l.holders[feature] = append(holders[max(len(holders)+1-maxHolders, 0):], int32(body))
	}
}

func (l *likeness) closest(features []uint32) (body int, ok bool) {
	votes, best := map[int32]int{}, int32(-1)
	for _, feature := range features {
		for _, holder := range slices.Concat(l.older[feature], l.holders[feature]) {
			if votes[holder]++; cmp.Or(cmp.Compare(votes[holder], votes[best]), cmp.Compare(holder, best)) > 0 {
				best = holder
			}
		}
	}
	return int(best), best >= 0 && float64(votes[best]) >= minShared*float64(len(features))
}
