package infra

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const maxBriefInputChars = 200_000

type briefInput struct {
	Question            string   `json:"question" required:"true" doc:"The problem"`
	Findings            []string `json:"findings" doc:"What the checks showed, the most telling first"`
	AffectedFiles       []string `json:"affected_files" doc:"Paths of the files at fault"`
	RelevantResources   []string `json:"relevant_resources" doc:"Objects, such as Service/web"`
	ChecksPerformed     []string `json:"checks_performed" doc:"What was already checked"`
	MissingEvidence     []string `json:"missing_evidence" doc:"What could not be checked"`
	PastCauses          []string `json:"past_causes" doc:"Causes from query_history"`
	LikelyCause         string   `json:"likely_cause" doc:"The conclusion"`
	DetectedPattern     string   `json:"detected_pattern" doc:"From classify_problem"`
	RecommendedNextStep string   `json:"recommended_next_step" doc:"What to do next"`
	AskCopilot          string   `json:"ask_copilot" doc:"The request to the assistant"`
	Confidence          float64  `json:"confidence" min:"0" max:"1" doc:"How sure the conclusion is, from 0 to 1"`
	Verbosity           string   `json:"verbosity" default:"compact" enum:"compact,normal,detailed" doc:"At most 500, 1500 or 5000 characters"`
}

type briefData struct {
	briefInput
	// Omitted names what the brief lacks, wholly or in part.
	Omitted []string `json:"omitted"`
}

func prepareBrief(_ context.Context, env *tools.Env, in briefInput) (Answer[briefData], error) {
	take := newIntake(env, maxBriefInputChars, maxBriefInputChars)
	in = briefInput{
		Question: take.trimmed("question", in.Question), Findings: take.list("findings", in.Findings),
		AffectedFiles: take.list("affected_files", in.AffectedFiles), RelevantResources: take.list("relevant_resources", in.RelevantResources),
		ChecksPerformed: take.list("checks_performed", in.ChecksPerformed), MissingEvidence: take.list("missing_evidence", in.MissingEvidence),
		PastCauses: take.list("past_causes", in.PastCauses), LikelyCause: take.trimmed("likely_cause", in.LikelyCause),
		DetectedPattern: take.trimmed("detected_pattern", in.DetectedPattern), AskCopilot: take.trimmed("ask_copilot", in.AskCopilot),
		RecommendedNextStep: take.trimmed("recommended_next_step", in.RecommendedNextStep), Confidence: in.Confidence, Verbosity: in.Verbosity,
	}
	if take.err != nil {
		return Answer[briefData]{}, take.err
	}
	b := in.brief()
	b.fit(map[string]int{"compact": 500, "normal": 1500, "detailed": 5000}[in.Verbosity])
	return Answered(b.markdown(), in.AffectedFiles, briefData{in, b.omitted()}), nil
}

func (in briefInput) brief() brief {
	pattern := in.DetectedPattern
	if in.Confidence > 0 {
		pattern = strings.TrimSpace(fmt.Sprintf("%s (confidence %.2f)", pattern, in.Confidence))
	}
	return brief{
		paragraph("Problem", in.Question, essential),
		paragraph("Pattern", pattern, important),
		bullets("Files", in.AffectedFiles, important),
		bullets("Resources", in.RelevantResources, background),
		bullets("Findings", in.Findings, important),
		paragraph("Likely cause", in.LikelyCause, essential),
		bullets("Past causes", in.PastCauses, background),
		bullets("Checks", in.ChecksPerformed, background),
		bullets("Missing evidence", in.MissingEvidence, important),
		paragraph("Next step", in.RecommendedNextStep, important),
		paragraph("Request", in.AskCopilot, essential),
	}
}

// standing is a part's claim to room.
type standing int

const (
	essential standing = iota
	important
	background
)

// part is one heading of a brief.
type part struct {
	title    string
	items    []string
	bulleted bool
	standing standing
	// shown counts the items that are written, and width is the most characters of each.
	shown, width int
}

func paragraph(title, text string, s standing) *part {
	if text == "" {
		return &part{title: title, standing: s}
	}
	return &part{title: title, items: []string{text}, standing: s}
}

func bullets(title string, items []string, s standing) *part {
	return &part{title: title, items: text.Map(items, text.OneLine), bulleted: true, standing: s}
}

// brief has its parts in the order of writing.
type brief []*part

func (b brief) markdown() string {
	var blocks []string
	for _, p := range b {
		if p.shown == 0 {
			continue
		}
		block, lead := "**"+p.title+":**", " "
		if p.bulleted {
			lead = "\n- "
		}
		var items strings.Builder
		for _, item := range p.items[:p.shown] {
			items.WriteString(lead + shortened(item, p.width))
		}
		blocks = append(blocks, block+items.String())
	}
	if omitted := b.omitted(); len(omitted) > 0 {
		blocks = append(blocks, "_Left out: "+strings.Join(omitted, ", ")+"._")
	}
	return strings.Join(blocks, "\n\n")
}

func (b brief) omitted() []string {
	omitted, cut := []string{}, false
	for _, p := range b {
		cut = cut || slices.ContainsFunc(p.items[:p.shown], func(item string) bool { return length(item) > p.width })
		switch name := strings.ToLower(p.title); {
		case p.shown == len(p.items):
		case p.shown == 0:
			omitted = append(omitted, name)
		default:
			omitted = append(omitted, fmt.Sprintf("%d of %d %s", len(p.items)-p.shown, len(p.items), name))
		}
	}
	if cut {
		omitted = append(omitted, "text at "+ellipsis)
	}
	return omitted
}

// fit chooses what is written. The least budget has room for the essential parts, shortened, and the longest note.
func (b brief) fit(budget int) {
	fits := func() bool { return length(b.markdown()) <= budget }
	for _, p := range b {
		p.shown, p.width = len(p.items), budget
	}
	if fits() {
		return
	}
	for _, p := range b {
		if p.standing != essential {
			p.shown, p.width = 0, budget/4
		}
	}
	// Essentials that cannot be whole anyway leave room for the evidence.
	if !fits() {
		b.widen(essential, 1, budget/3, fits)
	}
	b.fill(important, fits)
	b.fill(background, fits)
	for _, s := range []standing{essential, important, background} {
		b.widen(s, b.of(s)[0].width, budget, fits)
	}
}

func (b brief) of(s standing) brief {
	return slices.DeleteFunc(slices.Clone(b), func(p *part) bool { return p.standing != s })
}

// widen gives some parts the greatest width that fits, so that the longest are the first to be cut.
func (b brief) widen(s standing, least, most int, fits func() bool) {
	fitsAt := func(width int) bool {
		for _, p := range b.of(s) {
			p.width = width
		}
		return fits()
	}
	if !fitsAt(most) {
		fitsAt(least + sort.Search(most-least, func(i int) bool { return !fitsAt(least + i + 1) }))
	}
}

// fill adds items to some parts in turn, so that one long list does not crowd out the others.
func (b brief) fill(s standing, fits func() bool) {
	for open := b.of(s); len(open) > 0; {
		open = slices.DeleteFunc(open, func(p *part) bool {
			if p.shown == len(p.items) {
				return true
			}
			if p.shown++; fits() {
				return false
			}
			p.shown--
			return true
		})
	}
}
