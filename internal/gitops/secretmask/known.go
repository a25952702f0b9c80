package secretmask

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

const (
	// Under minKnownBytes a value is not looked for, and under minLooseBytes only as a whole word.
	minKnownBytes = 3
	minLooseBytes = 8
)

// spellings returns the ways in which a program may print values that occur in a text, the longest first.
func spellings(text string, values []string) []string {
	var found []string
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		forms := []string{base64.StdEncoding.EncodeToString([]byte(value)), strings.Trim(value, `"'`)}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			escaped := quote(line)
			forms = append(forms, line, escaped[1:len(escaped)-1])
		}
		found = append(found, slices.DeleteFunc(forms, func(form string) bool { return len(form) < minKnownBytes || !strings.Contains(text, form) })...)
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(found)
}

// copiesIn returns what masks those of some values that no name, host, path or setting looks like, or nil.
func copiesIn(text string, known []string) *strings.Replacer {
	known = slices.DeleteFunc(slices.Clone(known), func(value string) bool {
		isGenerated := some(value, isDigit) && some(value, isLetter) && !strings.ContainsAny(value, "./:-")
		return len(value) < minLooseBytes || some(value, isSpace) || !isGenerated && !strings.ContainsAny(value, "!@#%^&+?~")
	})
	var pairs []string
	for _, form := range spellings(text, known) {
		pairs = append(pairs, form, mask)
	}
	if len(pairs) == 0 {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// Copies masks known values in a plan: wherever they are if they could be nothing but a secret, and otherwise where one
// that is not short is an attribute's whole value.
func Copies(text string, known []string) string {
	if copies := copiesIn(text, known); copies != nil {
		text = copies.Replace(text)
	}
	for _, form := range spellings(text, known) {
		if len(form) >= minLooseBytes {
			for _, before := range []string{"= ", "-> ", " is "} {
				text = strings.ReplaceAll(text, before+`"`+form+`"`, before+quote(mask))
			}
		}
	}
	return text
}

// maskCopies reports whether a scalar held a known value. If it did, the other rules have been applied to it too.
func (m *masker) maskCopies(n *node, within scope) bool {
	value := m.valueOf(n)
	if n.form == block {
		value = m.raw(n.value)
	}
	masked := m.copies.Replace(value)
	if masked == value {
		return false
	}
	if masked = m.maskNested(masked, within); n.form == block {
		m.edits = append(m.edits, edit{n.value, masked})
	} else {
		m.replaceValue(n, masked)
	}
	return true
}

var (
	// A YAML parser quotes the first bytes of a value that has the wrong type.
	clippedValue = text.LazyRegexp("(!![a-z]+ `)[^`\n]*`")
	// A password that starts with a star is taken for an alias.
	unknownAnchor = text.LazyRegexp(`(unknown anchor ')[^'\n]*`)
	// kustomize prints a line of an env file that is not UTF-8 as numbers, and again as text.
	undecodedLine = text.LazyRegexp(`: line \[[\d ]*\] has invalid utf8[^\n]*`)
	// Go prints a mapping, and kustomize a generator's literals, with nothing to tell where a value ends.
	printedValues = text.LazyRegexp(`(map\[(?:interface ?\{\}|string)\]interface ?\{\}\{|\bmap\[|literal sources? \[?)[^\n]*`)
)

// Message masks what helm or kustomize says about its inputs. Known holds the values that were masked in them.
func Message(text string, known []string) string {
	text = clippedValue().ReplaceAllString(text, "${1}"+mask+"`")
	text = undecodedLine().ReplaceAllString(text, ": a line is not UTF-8; save the file as UTF-8")
	text = unknownAnchor().ReplaceAllString(text, "${1}"+mask)
	text = printedValues().ReplaceAllStringFunc(text, func(rest string) string {
		if strings.HasPrefix(rest, "map[string]interface") && !strings.Contains(rest, "}{") {
			return rest // It is the name of a type.
		}
		return printedValues().ReplaceAllString(rest, "${1}"+mask)
	})
	for _, form := range spellings(text, known) {
		text = withoutValue(text, form)
	}
	masked, _ := Document(text)
	return masked
}

func withoutValue(text, value string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, value)
		if out.WriteString(before); !found {
			return out.String()
		}
		if inWord := before != "" && isAlnum(before[len(before)-1]) || after != "" && isAlnum(after[0]); inWord && len(value) < minLooseBytes {
			out.WriteString(value)
		} else {
			out.WriteString(mask)
		}
		text = after
	}
}
