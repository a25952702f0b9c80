package logtext

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLiterals bounds the sweeps over each block; past it the regular expression alone is as fast.
const maxLiterals = 32

// RequiredLiterals returns strings of which every match of re holds one, in some letter case, or nil if it knows none.
func RequiredLiterals(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches invalid bytes, which a search for its encoding would miss.
		if text := string(re.Rune); !strings.ContainsRune(text, utf8.RuneError) {
			return []string{text}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return RequiredLiterals(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return RequiredLiterals(re.Sub[0])
		}
	case syntax.OpConcat:
		return mostSelective(re.Sub)
	case syntax.OpAlternate:
		return oneOfEach(re.Sub)
	default:
	}
	return nil
}

// requiredSets is RequiredLiterals for each part of a sequence, folded.
func requiredSets(re *syntax.Regexp) (sets [][][]byte) {
	if re.Op == syntax.OpConcat || re.Op == syntax.OpCapture {
		for _, part := range re.Sub {
			sets = append(sets, requiredSets(part)...)
		}
		return sets
	}
	var set [][]byte
	for _, literal := range RequiredLiterals(re) {
		set = append(set, appendFolded(nil, []byte(literal)))
	}
	if set == nil {
		return nil
	}
	return [][][]byte{set}
}

func mostSelective(parts []*syntax.Regexp) []string {
	var best []string
	for _, part := range parts {
		if texts := RequiredLiterals(part); shortest(texts) > shortest(best) {
			best = texts
		}
	}
	return best
}

func oneOfEach(branches []*syntax.Regexp) []string {
	var all []string
	for _, branch := range branches {
		texts := RequiredLiterals(branch)
		if all = append(all, texts...); texts == nil || len(all) > maxLiterals {
			return nil
		}
	}
	return all
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}
