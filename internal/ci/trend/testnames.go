package trend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// spelling is one name under which a test failed.
type spelling struct {
	name string
	// parts are those of its identity, each after a space.
	parts    string
	reported bool
	messages []string
}

// testNamesIn gives each name of a failed test the one that its row has. A log often spells a test otherwise than its
// report does. Names in reports stand for themselves, and so does one that could mean several tests.
func testNamesIn(runs []Summary) map[string]string {
	names, byLastPart := map[string]string{}, map[string][]*spelling{}
	for _, own := range spellingsIn(runs) {
		last := own.parts[strings.LastIndexByte(own.parts, ' ')+1:]
		alike := slices.DeleteFunc(slices.Clone(byLastPart[last]), func(other *spelling) bool { return !own.means(other) })
		if len(alike) == 1 && !own.reported {
			names[own.name] = alike[0].name
		} else {
			names[own.name], byLastPart[last] = own.name, append(byLastPart[last], own)
		}
	}
	return names
}

// spellingsIn has those of reports first, and then the fullest.
func spellingsIn(runs []Summary) (spellings []*spelling) {
	byName := map[string]*spelling{}
	for _, s := range runs {
		for _, f := range s.Failures {
			if f.Test == "" {
				continue
			}
			own := byName[f.Test]
			if own == nil {
				parts := strings.FieldsFunc(extract.IdentityOfTest(f.Test), func(r rune) bool { return strings.ContainsRune(` ./\:#`, r) })
				own = &spelling{name: f.Test, parts: " " + strings.Join(parts, " ")}
				byName[f.Test], spellings = own, append(spellings, own)
			}
			own.reported = own.reported || f.Reported
			if f.Message != "" && !slices.Contains(own.messages, f.Message) {
				own.messages = append(own.messages, f.Message)
			}
		}
	}
	text.Sort(spellings, func(a, b *spelling) int {
		return cmp.Or(providers.TrueFirst(a.reported, b.reported), len(b.parts)-len(a.parts))
	})
	return spellings
}

// means reports that two names are of one test. If one only ends in the other, a message must agree too.
func (s *spelling) means(other *spelling) bool {
	if s.parts == other.parts {
		return true
	}
	if !strings.HasSuffix(s.parts, other.parts) && !strings.HasSuffix(other.parts, s.parts) {
		return false
	}
	return slices.ContainsFunc(s.messages, func(own string) bool {
		return slices.ContainsFunc(other.messages, func(said string) bool { return strings.Contains(said, own) || strings.Contains(own, said) })
	})
}
