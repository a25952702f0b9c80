package scrub

import (
	"encoding/json"
	"encoding/xml"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

// mixer glues secrets, parts of them and punctuation together, to make the rules meet each other.
type mixer struct {
	*rand.Rand
	parts []string
}

var glue = []string{
	" ", "\n", "\r\n", `"`, `\`, `\n`, "?", "&", "&amp;", "=", ".", ",", ")", ":", "@", "/", "*", "\x1b[0m", "é", "%", "a", "7",
	"\x00", "'", "<", ";", "password", "token=", "sig=", "://", "Authorization: Bearer ", "pm_" + fake(36), "-----END", "true",
}

func newMixer(seed uint64) mixer {
	m := mixer{rand.New(rand.NewPCG(seed, 0)), slices.Clone(innocent)}
	for _, e := range allExamples() {
		if len(e.text()) < lookAhead {
			m.parts = append(m.parts, e.text())
		}
	}
	slices.Sort(m.parts)
	return m
}

func (m mixer) text(pieces int) string {
	var text strings.Builder
	for range pieces {
		part := m.parts[m.IntN(len(m.parts))]
		switch m.IntN(6) {
		case 0:
			part = part[m.IntN(len(part)):]
		case 1:
			part = part[:m.IntN(len(part))]
		case 2, 3, 4:
			part = glue[m.IntN(len(glue))]
		}
		text.WriteString(part)
	}
	return text.String()
}

var (
	tested    = New(Options{Credentials: []string{ownToken}})
	lineBreak = regexp.MustCompile(`\r\n|\r|\n`)
)

func checkInvariants(t *testing.T, text string) {
	t.Helper()
	once, counts := scrub(t, tested, strings.NewReader(text))
	if !slices.Equal(lineBreak.FindAllString(text, -1), lineBreak.FindAllString(once, -1)) {
		t.Fatalf("line breaks changed:\n%q\n%q", text, once)
	}
	if strings.Contains(once, ownToken) || (counts == nil) != (once == text) {
		t.Fatalf("counts %v for:\n%q\n%q", counts, text, once)
	}
	if json.Valid([]byte(text)) && !json.Valid([]byte(once)) {
		t.Fatalf("JSON broken:\n%s\n%s", text, once)
	}
}

func TestInvariantsHoldForTextAndJSON(t *testing.T) {
	t.Parallel()
	m := newMixer(1)
	for range testenv.Size(5000, 1500) {
		checkInvariants(t, m.text(8))
		inner, _ := json.Marshal(map[string]any{m.text(2): []any{m.text(4), 12345678, true, m.text(3)}})
		outer, _ := json.MarshalIndent([]any{string(inner), json.RawMessage(inner)}, "", " ")
		checkInvariants(t, string(inner))
		checkInvariants(t, strings.ReplaceAll(string(outer), "/", `\/`))
	}
}

// A log that grows is scrubbed again with its new lines.
func TestScrubbingTwiceChangesNothing(t *testing.T) {
	t.Parallel()
	m := newMixer(5)
	for range 3000 {
		text := m.parts[m.IntN(len(m.parts))] + "\n" + m.parts[m.IntN(len(m.parts))]
		once := tested.String(text)
		if twice, counts := scrub(t, tested, strings.NewReader(once)); twice != once || counts != nil {
			t.Fatalf("%v:\n%q\n%q\n%q", counts, text, once, twice)
		}
	}
}

func TestXMLStaysWellFormed(t *testing.T) {
	t.Parallel()
	m := newMixer(4)
	for range 3000 {
		report, _ := xml.Marshal(struct {
			XMLName  struct{} `xml:"token"`
			Name     string   `xml:"name,attr"`
			Password string   `xml:"password,attr"`
			Value    string   `xml:"value,attr"`
			Secret   string   `xml:"secret"`
			Text     string   `xml:",chardata"`
			Output   string   `xml:",cdata"`
		}{Name: m.text(2), Password: m.text(1), Value: m.text(2), Secret: m.text(2), Text: m.text(4), Output: m.text(2)})
		scrubbed := tested.String(string(report))
		if xml.Unmarshal(report, new(struct{})) == nil && xml.Unmarshal([]byte(scrubbed), new(struct{})) != nil {
			t.Fatalf("XML broken:\n%s\n%s", report, scrubbed)
		}
	}
}

func TestOutputDoesNotDependOnChunking(t *testing.T) {
	t.Parallel()
	m := newMixer(2)
	for range 30 {
		text := []byte(m.text(2000) + "?sig=" + fake(m.IntN(3*lookAhead)) + m.text(1000))
		var whole, cut stream
		whole.reset(tested.sweep(), false)
		cut.reset(tested.sweep(), false)
		whole.raw = slices.Clone(text)
		want := string(whole.advance(true))
		var got []byte
		for limit := 1 + m.IntN(lookAhead); len(text) > 0; {
			n := min(len(text), m.IntN(limit+1))
			cut.raw, text = append(cut.raw, text[:n]...), text[n:]
			got = append(got, cut.advance(false)...)
		}
		if got = append(got, cut.advance(true)...); string(got) != want || !maps.Equal(cut.counts, whole.counts) {
			t.Fatalf("in pieces: %d bytes, %v; whole: %d bytes, %v", len(got), cut.counts, len(want), whole.counts)
		}
	}
}

func FuzzInvariants(f *testing.F) {
	for _, text := range newMixer(3).parts {
		f.Add(text)
	}
	f.Fuzz(checkInvariants)
}
