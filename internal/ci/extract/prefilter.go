package extract

import (
	"strings"
	"sync"
)

const gramBits = 16

// prefilter finds every parser's cues and every symptom in one pass over a line, by four bytes of each. An ordinary
// line costs one table look-up a byte, and reaches no parser.
type prefilter struct {
	// inUse is bucketOf in a form that stays in the processor's first cache.
	inUse    [1 << gramBits / 8]uint8
	bucketOf [1 << gramBits]uint16
	buckets  [][]needle
	byLead   [256]uint64
}

// needle is a symptom's phrase, or else the cue of a parser.
type needle struct {
	text    string
	gramEnd int // Where in text the four bytes end that it is found by.
	symptom *symptom
	parser  uint64
}

var sharedPrefilter = sync.OnceValue(func() *prefilter {
	f := &prefilter{buckets: make([][]needle, 1)}
	for i, p := range logParsers {
		for _, cue := range p.cues {
			f.add(needle{text: cue, parser: 1 << i})
		}
		for _, lead := range []byte(p.leads) {
			f.byLead[lead] |= 1 << i
		}
	}
	for i, group := range allSymptoms() {
		group.precedence = i
		for _, phrase := range group.phrases {
			f.add(needle{text: phrase, symptom: &group})
		}
	}
	return f
})

func gramHash(gram uint32) uint32 { return (gram | 0x20202020) * 0x9e3779b1 >> (32 - gramBits) }

func (f *prefilter) add(n needle) {
	n.gramEnd = rarestGramEnd(n.text)
	gram := n.text[n.gramEnd-4:]
	hash := gramHash(uint32(gram[0])<<24 | uint32(gram[1])<<16 | uint32(gram[2])<<8 | uint32(gram[3]))
	if f.bucketOf[hash] == 0 {
		f.bucketOf[hash] = uint16(len(f.buckets))
		f.inUse[hash/8] |= 1 << (hash % 8)
		f.buckets = append(f.buckets, nil)
	}
	f.buckets[f.bucketOf[hash]] = append(f.buckets[f.bucketOf[hash]], n)
}

// rarestGramEnd picks the four bytes of a phrase that ordinary lines are least likely to have: those of rare letters, and
// best those that span two words.
func rarestGramEnd(text string) (best int) {
	const byFrequency = "-= .etsoirnalcdpum/0gbhfvykw:xjqz"
	bestRarity := -1
	for end := 4; end <= len(text); end++ {
		gram, rarity := text[end-4:end], 0
		for i := range len(gram) {
			rarity += (strings.IndexByte(byFrequency, gram[i]|0x20) + len(byFrequency) + 1) % (len(byFrequency) + 1)
		}
		if strings.Contains(gram[1:3], " ") && isLetter(gram[0]) && isLetter(gram[3]) {
			rarity += 3 * len(byFrequency)
		}
		if rarity > bestRarity {
			best, bestRarity = end, rarity
		}
	}
	return best
}

// mark notes on a line which parsers should see it, and how alarming it is.
func (f *prefilter) mark(l *logLine) {
	if l.body == "" {
		return
	}
	l.parsers = f.byLead[l.body[0]]
	f.findPhrases(l)
	if l.alarm > 0 || l.flagged {
		l.weigh()
	}
}

func (f *prefilter) findPhrases(l *logLine) {
	body := l.body
	var gram uint32
	for i := range len(body) {
		gram = gram<<8 | uint32(body[i])
		if hash := gramHash(gram); f.inUse[hash/8]&(1<<(hash%8)) != 0 {
			markNeedles(l, f.buckets[f.bucketOf[hash]], i+1)
		}
	}
}

func markNeedles(l *logLine, needles []needle, gramEnd int) {
	for i := range needles {
		n := &needles[i]
		at := gramEnd - n.gramEnd
		end := at + len(n.text)
		switch {
		case at < 0 || end > len(l.body) || l.body[at]|0x20 != n.text[0]|0x20 || l.body[end-1]|0x20 != n.text[len(n.text)-1]|0x20:
		case n.symptom == nil:
			if l.body[at:end] == n.text {
				l.parsers, l.cued = l.parsers|n.parser, true
			}
		case strings.EqualFold(l.body[at:end], n.text):
			n.symptom.note(l, at, end)
		}
	}
}
