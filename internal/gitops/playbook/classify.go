package playbook

import (
	"cmp"
	"math"
	"slices"
)

// fullShare is the share of a pattern's keywords that gives full confidence.
const fullShare = 0.4

// Classification is the evidence for one pattern.
type Classification struct {
	Pattern Pattern `json:"pattern"`
	// Confidence counts keywords alone, so it is 0 where only a signal matched.
	Confidence float64 `json:"confidence"`
	// Signals name the decisive messages that were recognised.
	Signals         []string `json:"signals"`
	MatchedKeywords []string `json:"matched_keywords"`

	weight weight
}

// Classify returns the patterns that a text shows any sign of, the likeliest first: by their weightiest signal, and
// then by confidence.
func Classify(words Words) []Classification {
	found := []Classification{}
	for _, pattern := range Patterns() {
		if c := classify(pattern, words); len(c.Signals)+len(c.MatchedKeywords) > 0 {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b Classification) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.Confidence, a.Confidence))
	})
	return found
}

func classify(pattern Pattern, words Words) Classification {
	c := Classification{Pattern: pattern, Signals: []string{}}
	for _, s := range signals()[pattern] {
		if s.matches(words) {
			c.Signals, c.weight = append(c.Signals, s.name), max(c.weight, s.weight)
		}
	}
	c.MatchedKeywords = slices.DeleteFunc(slices.Clone(keywords[pattern]), func(keyword string) bool { return !words.hasKeyword(keyword) })
	if len(c.Signals) == 0 && slices.Equal(c.MatchedKeywords, []string{exitCode1}) && !words.HasAny("pod", "container", "kubelet") {
		c.MatchedKeywords = nil
	}
	share := float64(len(c.MatchedKeywords)) / (fullShare * float64(len(keywords[pattern])))
	// Halves go to the even digit, so two keywords of eight are 0.62.
	c.Confidence = math.RoundToEven(100*min(share, 1)) / 100
	return c
}
