package infra

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/gitops/repoindex"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
)

const (
	defaultSliceLines = 40
	maxSliceChars     = 1_000_000
)

type sliceInput struct {
	Path      string `json:"path" required:"true" doc:"File, relative to the repository"`
	StartLine int    `json:"start_line" default:"1" min:"1" doc:"First line, from 1"`
	EndLine   *int   `json:"end_line" min:"1" doc:"Last line, inclusive; 40 lines if left out"`
	MaxChars  int    `json:"max_chars" default:"3000" min:"1" max:"1000000" doc:"Most characters of content"`
}

type slice struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	// EndLine is the last line in Content, not the last that was asked for.
	EndLine    int    `json:"end_line"`
	TotalLines int    `json:"total_lines"`
	Content    string `json:"content"`
	// Truncated says that max_chars ended the slice. CutLineChars is the length of its only line, if even that was cut.
	Truncated    bool `json:"truncated"`
	CutLineChars int  `json:"cut_line_chars,omitempty"`
	// MaskedSecrets counts those of the whole file.
	MaskedSecrets int `json:"masked_secrets,omitempty"`
	// Next goes on where Content ends, unless the file does.
	Next *tools.Action `json:"next,omitempty"`
}

func readSlice(ctx context.Context, env *tools.Env, in sliceInput) (answer Answer[slice], err error) {
	if in.EndLine != nil && *in.EndLine < in.StartLine {
		return answer, fmt.Errorf("end_line %d is before start_line %d; it is the number of the last line, not a count", *in.EndLine, in.StartLine)
	}
	checkout, file, err := openFile(ctx, env, in.Path)
	if err != nil {
		return answer, err
	}
	content, err := repoindex.Text(ctx, checkout, file)
	if err != nil {
		return answer, err
	}
	lines := repoindex.Lines(content)
	if in.StartLine > max(len(lines), 1) {
		return answer, fmt.Errorf("start_line %d is past the end of %s, which has %s", in.StartLine, tools.Shown(file.Path), text.Count(len(lines), "line"))
	}
	in.Path = file.Path
	s := in.cut(lines)
	s.MaskedSecrets, s.Next = file.Masked, in.next(s)
	return Answered(s.sentence(), []string{file.Path}, s), nil
}

// cut takes whole lines while they fit, or else the start of the first.
func (in sliceInput) cut(lines []string) slice {
	last := in.StartLine + defaultSliceLines - 1
	if in.EndLine != nil {
		last = *in.EndLine
	}
	s := slice{Path: in.Path, StartLine: in.StartLine, TotalLines: len(lines)}
	var taken []string
	room := in.MaxChars
	for _, line := range lines[in.StartLine-1 : min(last, len(lines))] {
		line = logtext.Clean(line)
		chars := utf8.RuneCountInString(line)
		if s.Truncated = chars > room; !s.Truncated {
			taken, room = append(taken, line), room-chars-len("\n")
			continue
		}
		if len(taken) == 0 {
			line, _ = logtext.Clip(line, room)
			taken, s.CutLineChars = append(taken, line), chars
		}
		break
	}
	s.Content, s.EndLine = strings.Join(taken, "\n"), in.StartLine+len(taken)-1
	return s
}

func (in sliceInput) next(s slice) *tools.Action {
	switch {
	case s.CutLineChars > 0 && s.CutLineChars <= maxSliceChars:
		in.MaxChars = s.CutLineChars
	case s.EndLine == s.TotalLines:
		return nil
	default:
		if in.StartLine = s.EndLine + 1; in.EndLine != nil && *in.EndLine < in.StartLine {
			in.EndLine = nil
		}
	}
	return tools.ActionFor("read_file_slice", in)
}

func (s slice) sentence() string {
	if s.TotalLines == 0 {
		return fmt.Sprintf("%s is empty.", tools.Shown(s.Path))
	}
	said := fmt.Sprintf("Lines %d-%d of %d in %s", s.StartLine, s.EndLine, s.TotalLines, tools.Shown(s.Path))
	switch {
	case s.CutLineChars > maxSliceChars:
		said += fmt.Sprintf("; line %d was cut, and at %d characters is too long to read whole; search_repo shows it around a match", s.EndLine, s.CutLineChars)
	case s.CutLineChars > 0:
		said += fmt.Sprintf("; line %d was cut, and needs max_chars=%d", s.EndLine, s.CutLineChars)
	case s.Truncated:
		said += fmt.Sprintf("; stopped at max_chars, so go on with start_line=%d", s.EndLine+1)
	case s.Next != nil:
		said += fmt.Sprintf("; go on with start_line=%d", s.EndLine+1)
	}
	if s.MaskedSecrets > 0 {
		said += fmt.Sprintf(". The file has %s masked", text.Count(s.MaskedSecrets, "secret"))
	}
	return said + "."
}
