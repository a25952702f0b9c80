package repoindex

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
)

// A chunk is whole lines of at most chunkBytes, or one longer line. It repeats up to overlapBytes of the one before.
const (
	chunkBytes   = 900
	overlapBytes = 120
)

// document is the index of one text, wherever it is found. It never changes.
type document struct {
	digest string
	chunks []chunk
	// postings are sorted. Each is a termID with a chunk's number in its free bits, and counts has its frequency.
	postings []uint64
	counts   []uint8
	terms    int64
}

// chunk is the lines from first up to end, counted from 0.
type chunk struct{ first, end, terms int32 }

// newDocument takes the digest from the text and not from a tree, which may be outdated or a stranger's.
func newDocument(text []byte) *document {
	sum, lines := sha256.Sum256(text), Lines(withLineFeeds(text))
	d := &document{digest: hex.EncodeToString(sum[:]), chunks: cut(lines)}
	seen := make([]uint64, 0, len(text)/6)
	for number := range d.chunks {
		c, before := &d.chunks[number], len(seen)
		for _, line := range lines[c.first:c.end] {
			eachTerm(line, func(term string, _ int, _ bool) { seen = append(seen, uint64(idOf(term))|uint64(number)) })
		}
		c.terms = int32(len(seen) - before)
	}
	d.terms = int64(len(seen))
	slices.Sort(seen)
	var counts []uint8
	for i, posting := range seen {
		if i == 0 || posting != seen[i-1] {
			counts = append(counts, 1)
		} else if last := &counts[len(counts)-1]; *last < math.MaxUint8 {
			*last++
		}
	}
	d.postings, d.counts = slices.Clone(slices.Compact(seen)), slices.Clone(counts)
	return d
}

func cut(lines []string) (chunks []chunk) {
	for first, end := 0, 0; end < len(lines); {
		size := len(lines[end]) + 1
		for overlap := 0; first > 0; first-- {
			if overlap += len(lines[first-1]) + 1; overlap > overlapBytes || size+len(lines[first-1])+1 > chunkBytes {
				break
			}
			size += len(lines[first-1]) + 1
		}
		for end++; end < len(lines) && size+len(lines[end])+1 <= chunkBytes; end++ {
			size += len(lines[end]) + 1
		}
		chunks = append(chunks, chunk{first: int32(first), end: int32(end)})
		first = end
	}
	return chunks
}

// find yields the number of each chunk that has a term, and how often it has it.
func (d *document) find(id termID) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		i, _ := slices.BinarySearch(d.postings, uint64(id))
		for ; i < len(d.postings) && d.postings[i]>>chunkBits == uint64(id)>>chunkBits; i++ {
			if !yield(int(d.postings[i]-uint64(id)), int(d.counts[i])) {
				return
			}
		}
	}
}

func (d *document) has(id termID) bool {
	for range d.find(id) {
		return true
	}
	return false
}

// bytes includes an allowance for the document's own fields and its entry in a Store.
func (d *document) bytes() int64 {
	return int64(320 + 12*cap(d.chunks) + 8*cap(d.postings) + cap(d.counts))
}

// Text returns a file's text with LF for every line break, so that how it was saved changes no answer.
func Text(ctx context.Context, checkout *evidence.Checkout, file evidence.File) (string, error) {
	text, err := checkout.Read(ctx, file)
	return withLineFeeds(text), err
}

func withLineFeeds(text []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
}

// Lines splits a Text. A final line break starts no further line.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
