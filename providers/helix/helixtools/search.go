package helixtools

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const binaryProbeBytes = 8 << 10

// ErrBinary means that the file to search is not text.
var ErrBinary = errors.New("is a binary file")

// SearchInput is the input of helix_search.
type SearchInput struct {
	ItemParams
	FileName string `json:"fileName" doc:"An upload's name or glob; omit for the console"`
	tools.SearchParams
}

// SearchOutput is the result of helix_search.
type SearchOutput struct {
	WorkItem tools.Null `json:"workItem"`
	// FileName is the upload that was searched, or null for the console.
	FileName   tools.Null `json:"fileName"`
	Pattern    string     `json:"pattern"`
	TotalLines int64      `json:"totalLines"`
	MatchCount int        `json:"matchCount"`
	Truncated  bool       `json:"truncated"`
	Matches    []Match    `json:"matches"`
	Note       string     `json:"note,omitempty"`
}

// Match is one matching line. Context holds it with its neighbours, and is null when none were asked for.
type Match struct {
	LineNumber int64    `json:"lineNumber"`
	Line       string   `json:"line"`
	Context    []string `json:"context"`
}

// Search handles helix_search.
func Search(ctx context.Context, env *tools.Env, in SearchInput) (SearchOutput, error) {
	searcher, err := env.Searcher(in.SearchParams)
	if err != nil {
		return SearchOutput{}, err
	}
	job, item, err := in.item(env)
	if err != nil {
		return SearchOutput{}, err
	}
	out := SearchOutput{WorkItem: tools.Shown(item), Pattern: in.Pattern, Matches: []Match{}}
	body, err := out.open(ctx, job, item, in.FileName)
	if err != nil {
		return out, err
	}
	defer body.Close()
	head, err := io.ReadAll(io.LimitReader(logtext.Decode(providers.NewReader(body)), binaryProbeBytes))
	if err != nil {
		return out, err
	}
	// A console is searched whatever a test printed to it.
	if out.FileName != "" && logtext.IsBinary(head) {
		return out, fmt.Errorf("%.200q %w, which cannot be searched; helix_download saves it", out.FileName, ErrBinary)
	}
	result, err := searcher.Search(ctx, providers.NewReader(body), logtext.Decode)
	out.TotalLines, out.MatchCount, out.Truncated = result.TotalLines, len(result.Matches), result.Truncated
	for _, match := range result.Matches {
		out.Matches = append(out.Matches, Match{LineNumber: match.LineNumber, Line: match.Line, Context: match.Context})
	}
	return out, err
}

// open opens the console, or the first upload that matches, and records which.
func (out *SearchOutput) open(ctx context.Context, job job, item, fileName string) (providers.Body, error) {
	if isBlank(fileName) {
		return job.Console(ctx, item)
	}
	names, err := job.fileNames(ctx, item)
	if err != nil {
		return nil, err
	}
	if names, err = named(names, fileName); err != nil {
		return nil, err
	}
	if out.FileName = tools.Shown(names[0]); len(names) > 1 {
		out.Note = "Only the first matching file was searched. The others are " + listNames(names[1:]) + "."
	}
	return job.File(ctx, item, names[0])
}
