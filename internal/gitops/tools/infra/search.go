package infra

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

const (
	maxAbsentListed = 10
	maxAbsentChars  = 100
)

// SearchInput is the input of search_repo.
type SearchInput struct {
	Query      string `json:"query" required:"true" doc:"Words or names, in any order and letter case"`
	MaxResults int    `json:"max_results" alias:"limit" default:"3" min:"1" max:"500" doc:"Most files to return"`
}

// Found is the data of search_repo.
type Found struct {
	Matches       []Match `json:"matches"`
	RepoPath      string  `json:"repo_path"`
	SearchedFiles int     `json:"searched_files"`
	MatchedFiles  int     `json:"matched_files"`
	// AbsentTerms are the first of the query's names that no file has whole. Their parts may still have matched.
	AbsentTerms []string `json:"absent_terms,omitempty"`
	Coverage
}

// Match is the best place in one file.
type Match struct {
	Path    string `json:"path"`
	Snippet string `json:"snippet"`
	// Score is a distance between 0 and 1: 1/(1+Relevance).
	Score     float64 `json:"score"`
	Relevance float64 `json:"relevance"`
	// Line is the best of the snippet's lines.
	Line      int `json:"line"`
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
	// MaskedSecrets counts those of the whole file.
	MaskedSecrets int `json:"masked_secrets,omitempty"`
}

// LoadIndex indexes the checkout as it is now.
func LoadIndex(ctx context.Context, env *tools.Env) (*repoindex.Index, error) {
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return nil, err
	}
	return repoindex.Shared().Load(ctx, checkout)
}

// Search is search_repo.
func Search(ctx context.Context, env *tools.Env, in SearchInput) (answer Answer[Found], err error) {
	if err := env.AllowFileSearch(); err != nil {
		return answer, err
	}
	query, err := repoindex.ParseQuery(in.Query)
	if err != nil {
		return answer, err
	}
	index, err := LoadIndex(ctx, env)
	if err != nil {
		return answer, err
	}
	result, err := index.Search(ctx, query, in.MaxResults)
	if err != nil {
		return answer, err
	}
	found := Found{Matches: text.Map(result.Hits, matchOf), RepoPath: RepoPath(env), SearchedFiles: index.Files, MatchedFiles: result.Matched}
	found.Coverage = coverageOf(index)
	if found.Total > 0 && len(result.Hits) == 0 && (index.Files == 0 || result.Matched > 0) {
		return answer, found.Cause()
	}
	files := text.Map(found.Matches, func(match Match) string { return match.Path })
	for _, term := range result.Absent[:min(len(result.Absent), maxAbsentListed)] {
		term, _ = logtext.Clip(term, maxAbsentChars)
		found.AbsentTerms = append(found.AbsentTerms, term)
	}
	return Answered(found.sentence(len(result.Absent)), files, found), nil
}

func matchOf(hit repoindex.Hit) Match {
	return Match{
		Path: hit.File.Path, Snippet: hit.Text, Score: math.Round(1e6/(1+hit.Relevance)) / 1e6, Relevance: hit.Relevance,
		Line: hit.Line, StartLine: hit.First, EndLine: hit.Last, MaskedSecrets: hit.File.Masked,
	}
}

func (f Found) sentence(absent int) string {
	said := fmt.Sprintf("Searched %s: %d matched", text.Count(f.SearchedFiles, "file"), f.MatchedFiles)
	if len(f.Matches) < f.MatchedFiles {
		said += fmt.Sprintf(", showing the best %d", len(f.Matches))
	}
	if absent > 0 && f.MatchedFiles > 0 {
		said += "; none has " + strings.Join(f.AbsentTerms, ", ")
		if absent > len(f.AbsentTerms) {
			said += " or " + text.Count(absent-len(f.AbsentTerms), "other term")
		}
	}
	return said + "." + f.caveat()
}
