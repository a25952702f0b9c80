package termindex

import (
	"bytes"
	"context"
	"slices"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/snapshot"
)

// Of returns a snapshot's index. It reads nothing until a search asks.
func Of(s *snapshot.Snapshot) logtext.Index {
	return func(ctx context.Context, pattern *logtext.Pattern) logtext.RuledOut {
		q, ruledOut := queryOf(pattern), spans{}
		if len(q.clauses) > 0 {
			files, _ := s.Derived(kind, version)
			for _, file := range files {
				// What a malformed file has not yet ruled out is scanned.
				_ = q.ruleOut(newReader(ctx, file, file.Bytes), ruledOut)
			}
		}
		return ruledOut.hold
	}
}

// spans are parts of bodies. Those that touch are joined.
type spans map[bodyID][]span

func (s spans) add(p piece) {
	known := s[p.body]
	if last := len(known) - 1; last >= 0 && known[last].offset+known[last].size == p.offset {
		known[last].size += p.size
	} else {
		s[p.body] = append(known, p.span)
	}
}

func (s spans) hold(digest string, offset, size int64) bool {
	id, ok := idOf(digest)
	return ok && slices.ContainsFunc(s[id], func(known span) bool { return known.offset <= offset && offset+size <= known.offset+known.size })
}

// query is what a group must have to match: for every clause, all the needles of one of its literals.
type query struct {
	clauses [][]literal
	needles []*needle
}

type literal []*needle

type needle struct {
	text []byte
	// has tells which groups of the current segment have it.
	has []bool
}

// maxQueryNeedles bounds the sweeps over the terms, since they must cost less than the scan that they save.
const maxQueryNeedles = 128

func queryOf(pattern *logtext.Pattern) (q query) {
	for _, texts := range pattern.Required() {
		var clause []literal
		for _, text := range texts {
			var l literal
			for _, text := range needlesOf(text) {
				l = append(l, &needle{text: text})
			}
			clause = append(clause, l)
		}
		needles := slices.Concat(clause...)
		isTelling := !slices.ContainsFunc(clause, func(l literal) bool { return len(l) == 0 })
		if isTelling && len(q.needles)+len(needles) <= maxQueryNeedles {
			q.clauses, q.needles = append(q.clauses, clause), append(q.needles, needles...)
		}
	}
	return q
}

// ruleOut adds the pieces of a file that cannot match.
func (q query) ruleOut(r *reader, ruledOut spans) error {
	return r.eachSegment(func(pieces []piece) error {
		for _, n := range q.needles {
			n.has = make([]bool, len(pieces))
		}
		if err := r.eachBlock(func(terms []byte) error { return q.mark(r, terms) }); err != nil {
			return err
		}
		for _, p := range pieces {
			if !q.allows(p.group) {
				ruledOut.add(p)
			}
		}
		return nil
	})
}

func (q query) allows(group uint16) bool {
	lacks := func(n *needle) bool { return !n.has[group] }
	mayHold := func(l literal) bool { return !slices.ContainsFunc(l, lacks) }
	for _, clause := range q.clauses {
		if !slices.ContainsFunc(clause, mayHold) {
			return false
		}
	}
	return true
}

func (q query) mark(r *reader, terms []byte) error {
	for _, n := range q.needles {
		if !n.mayBeAmong(terms) {
			continue
		}
		if err := n.mark(r, terms); err != nil {
			return err
		}
	}
	return nil
}

// mayBeAmong uses the order of the terms, for a needle that starts one.
func (n *needle) mayBeAmong(terms []byte) bool {
	start, startsTerm := bytes.CutPrefix(bytes.TrimSuffix(n.text, lineFeed), lineFeed)
	if !startsTerm {
		return true
	}
	terms = terms[1 : len(terms)-1]
	first, _, _ := bytes.Cut(terms, lineFeed)
	last := terms[bytes.LastIndexByte(terms, '\n')+1:]
	return bytes.Compare(first[:min(len(first), len(start))], start) <= 0 && bytes.Compare(last, start) >= 0
}

// mark notes the groups of each term of a block that has the needle.
func (n *needle) mark(r *reader, terms []byte) error {
	for rest, term := terms, -1; ; {
		at := bytes.Index(rest, n.text)
		if at < 0 {
			return nil
		}
		term, rest = term+bytes.Count(rest[:at+1], lineFeed), rest[at+1:]
		if err := r.mark(n.has, term); err != nil {
			return err
		}
		rest = rest[bytes.IndexByte(rest, '\n'):]
	}
}
