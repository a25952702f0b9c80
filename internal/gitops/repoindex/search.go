package repoindex

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/text"
)

const (
	// saturation and lengthBias are BM25's k1 and b.
	saturation = 1.2
	lengthBias = 0.75
	// A term in a file's path counts as much as one mention in an average chunk.
	pathWeight = 1.0
	// manifestPercent scales the relevance of YAML and Terraform.
	manifestPercent = 120
)

// points are ten-thousandths of relevance. Sums of whole numbers are the same on every processor, and so are ties.
type points int64

func pointsOf(relevance float64) points { return max(points(math.Round(relevance*1e4)), 1) }

// Hit is the best place in one file.
type Hit struct {
	File evidence.File
	// Relevance is above 0, and higher is better.
	Relevance float64
	Snippet
}

// Result is what a search found.
type Result struct {
	// Hits are the best files, with ties in the order of their paths.
	Hits []Hit
	// Matched counts the files with any term of the query.
	Matched int
	// Absent are the query's names and words that no file has whole.
	Absent []string
}

// ranking is a query with the weights that one index gives its terms.
type ranking struct {
	Query
	weights   []float64
	meanTerms float64
}

type candidate struct {
	*indexedFile
	inPath []int
	best   chunk
	points points
}

// Search returns the best files. One that can no longer be read is added to the index's Failures.
func (x *Index) Search(ctx context.Context, q Query, limit int) (Result, error) {
	candidates, filesWith := x.gather(q)
	result := Result{Matched: len(candidates)}
	r := ranking{Query: q, meanTerms: float64(max(x.terms, 1)) / float64(max(x.Chunks, 1))}
	for number, term := range q.terms {
		weight := rarity(filesWith[number], x.Files)
		if !term.whole {
			weight *= partWeight
		} else if filesWith[number] == 0 {
			result.Absent = append(result.Absent, term.text)
		}
		r.weights = append(r.weights, weight)
	}
	for i := range candidates {
		r.score(&candidates[i])
	}
	text.Sort(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.points, a.points), strings.Compare(a.Path, b.Path))
	})
	for _, c := range candidates[:min(limit, len(candidates))] {
		if text, err := Text(ctx, x.checkout, c.File); err == nil {
			result.Hits = append(result.Hits, Hit{File: c.File, Relevance: float64(c.points) / 1e4, Snippet: r.snippet(Lines(text), c.best)})
		} else if err := x.absorb(err); err != nil {
			return result, err
		}
	}
	return result, nil
}

// gather finds the files that have any term, in their text or path, and counts them for each term.
func (x *Index) gather(q Query) (candidates []candidate, filesWith []int) {
	filesWith = make([]int, len(q.terms))
	for i := range x.files {
		c, matches := candidate{indexedFile: &x.files[i]}, false
		q.each(c.Path, func(number, _ int) { c.inPath = append(c.inPath, number) })
		for number, term := range q.terms {
			if slices.Contains(c.inPath, number) || c.has(term.id) {
				filesWith[number]++
				matches = true
			}
		}
		if matches {
			candidates = append(candidates, c)
		}
	}
	return candidates, filesWith
}

// rarity is BM25's inverse document frequency, over files, so that a long file cannot make its own subject common.
// It is rounded since a logarithm's last bit depends on the processor, and kept above 0 so that any match ranks.
func rarity(filesWith, files int) float64 {
	return max(math.Round(1e4*math.Log((float64(files)+1)/(float64(filesWith)+0.5)))/1e4, 0.01)
}

func (r ranking) score(c *candidate) {
	sums := make([]points, len(c.chunks))
	for number, term := range r.terms {
		for at, count := range c.find(term.id) {
			// The conversions forbid fused multiply-adds, which only some processors have.
			length := 1 - lengthBias + float64(lengthBias*float64(c.chunks[at].terms)/r.meanTerms)
			sums[at] += pointsOf(r.weights[number] * float64(count) * (saturation + 1) / (float64(count) + float64(saturation*length)))
		}
	}
	if len(sums) > 0 {
		c.points = slices.Max(sums)
		c.best = c.chunks[slices.Index(sums, c.points)]
	}
	for _, number := range c.inPath {
		c.points += pointsOf(pathWeight * r.weights[number])
	}
	if isManifest(c.Path) {
		c.points = c.points * manifestPercent / 100
	}
}
