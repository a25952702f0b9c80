package diagnosistools

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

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
	p := &part{title: title, bulleted: true, standing: s}
	for _, item := range items {
		p.items = append(p.items, text.OneLine(item))
	}
	return p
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
