package infra

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

type relatedInput struct {
	Path       string `json:"path" required:"true" doc:"File, relative to the repository"`
	MaxResults int    `json:"max_results" default:"5" min:"1" max:"5000" doc:"Most files to return"`
}

type relatives struct {
	Anchor  string   `json:"anchor"`
	Related []string `json:"related"`
	// Siblings and Namesakes count all that there are, listed or not.
	Siblings  int  `json:"siblings"`
	Namesakes int  `json:"namesakes"`
	Truncated bool `json:"truncated"`
}

func findRelated(ctx context.Context, env *tools.Env, in relatedInput) (answer Answer[relatives], err error) {
	checkout, anchor, err := openFile(ctx, env, in.Path)
	if err != nil {
		return answer, err
	}
	siblings, namesakes := []string{}, []string{}
	folder, stem := path.Dir(anchor.Path), stemOf(anchor.Path)
	for _, file := range checkout.Files {
		target, _ := checkout.Find(cmp.Or(file.Link, file.Path))
		switch {
		case file.Path == anchor.Path || target.Digest == "":
			// What is withheld, or is a link to a folder, cannot be read next.
		case path.Dir(file.Path) == folder:
			siblings = append(siblings, file.Path)
		case strings.Contains(stemOf(file.Path), stem):
			namesakes = append(namesakes, file.Path)
		}
	}
	total := len(siblings) + len(namesakes)
	found := relatives{
		Anchor: anchor.Path, Related: append(siblings, namesakes...)[:min(total, in.MaxResults)],
		Siblings: len(siblings), Namesakes: len(namesakes), Truncated: total > in.MaxResults,
	}
	result := fmt.Sprintf("%s has %s beside it and %d of a like name elsewhere", tools.Shown(anchor.Path), text.Count(found.Siblings, "file"), found.Namesakes)
	if found.Truncated {
		result += fmt.Sprintf("; showing the first %d, so raise max_results for more", len(found.Related))
	}
	return Answered(result+".", found.Related, found), nil
}

// stemOf is a file's name in lower case without its extension. A name such as .helmignore has none.
func stemOf(name string) string {
	base := strings.ToLower(path.Base(name))
	return cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
}
