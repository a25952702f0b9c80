package termindex

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	// maxSegmentBytes bounds the memory of a segment that is being built.
	maxSegmentBytes = 24 << 20
	// entryBytes is about what a term takes besides its text, and postingBytes a group in its list.
	entryBytes, postingBytes = 100, 3
	// maxSegmentPieces lets two bytes number a group.
	maxSegmentPieces = 1 << 16
	// groupBytes is how much text may share a place in the lists. Scanning that much takes a fraction of a millisecond.
	groupBytes = 256 << 10
)

// segment is the index of some pieces, in memory.
type segment struct {
	pieces  []piece
	entries map[string]*entry
	// memory is about what it takes, and lastGroupBytes the size of the pieces in its last group.
	memory, lastGroupBytes int64

	folder logtext.Folder
	terms  []term
	// found are the distinct terms of the piece that is being added.
	found []*entry
	// recent has short terms of that piece, by their hash. Most terms are there, which is far quicker than entries.
	recent [1 << 12]uint64
}

// entry is a term and the groups that hold it.
type entry struct {
	term    string
	groups  []uint16
	isFound bool
}

func newSegment() *segment { return &segment{entries: map[string]*entry{}} }

func (s *segment) isFull(maxBytes int64) bool {
	return s.memory >= maxBytes || len(s.pieces) >= maxSegmentPieces
}

// groupFor returns the last group if a piece of that size fits in it, or else the next.
func (s *segment) groupFor(size, maxBytes int64) uint16 {
	if len(s.pieces) == 0 {
		return 0
	}
	last := s.pieces[len(s.pieces)-1].group
	if s.lastGroupBytes+size > maxBytes {
		return last + 1
	}
	return last
}

// add indexes a piece's text, and returns the length of its new terms. If that is past the allowance it adds nothing.
func (s *segment) add(p piece, text []byte, allowance int) (brought int, isAdded bool) {
	s.found = s.found[:0]
	clear(s.recent[:])
	if brought = s.find(text, allowance); brought > allowance {
		s.forgetFound()
		return 0, false
	}
	for _, e := range s.found {
		e.isFound = false
		if e.groups == nil {
			s.memory += entryBytes
		}
		if e.groups == nil || e.groups[len(e.groups)-1] != p.group {
			e.groups, s.memory = append(e.groups, p.group), s.memory+postingBytes
		}
	}
	if len(s.pieces) > 0 && s.pieces[len(s.pieces)-1].group != p.group {
		s.lastGroupBytes = 0
	}
	s.pieces, s.lastGroupBytes, s.memory = append(s.pieces, p), s.lastGroupBytes+p.size, s.memory+int64(brought)
	return brought, true
}

func (s *segment) forgetFound() {
	for _, e := range s.found {
		e.isFound = false
		if e.groups == nil {
			delete(s.entries, e.term)
		}
	}
}

// find gathers the terms of a text, and returns the length of the new ones. It stops once that is past the allowance.
func (s *segment) find(text []byte, allowance int) (brought int) {
	for line := range bytes.Lines(text) {
		line = s.folder.Fold(line)
		s.terms = appendTerms(s.terms[:0], line)
		for _, t := range s.terms {
			name := line[t.start:t.end]
			if s.isRecent(name) {
				continue
			}
			e := s.entries[string(name)]
			if e == nil {
				e = &entry{term: string(name)}
				s.entries[e.term], brought = e, brought+len(name)+1
			}
			if !e.isFound {
				e.isFound, s.found = true, append(s.found, e)
			}
			if brought > allowance {
				return brought
			}
		}
	}
	return brought
}

// isRecent also makes it so. A term and its length fill one number, so that no two are ever mistaken.
func (s *segment) isRecent(name []byte) bool {
	if len(name) >= 8 || cap(name) < 8 {
		return false
	}
	packed := binary.LittleEndian.Uint64(name[:8])<<(64-8*len(name)) | uint64(len(name))
	slot := &s.recent[(packed^packed>>32)*0x9e3779b97f4a7c15>>52]
	was := *slot == packed
	*slot = packed
	return was
}

func (s *segment) sorted() []*entry {
	sorted := make([]*entry, 0, len(s.entries))
	for _, e := range s.entries {
		sorted = append(sorted, e)
	}
	slices.SortFunc(sorted, func(a, b *entry) int { return strings.Compare(a.term, b.term) })
	return sorted
}
