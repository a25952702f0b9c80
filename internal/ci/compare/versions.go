package compare

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
)

const (
	maxNames        = 50_000
	maxVersionsEach = 8
	maxNameBytes    = 120
	maxVersionBytes = 60
)

// Moved is a package, tool or image of which each log names a version that the other does not.
type Moved struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

func (m Moved) String() string { return m.Name + " " + m.From + " → " + m.To }

// versions gathers the versions that a log names, by the name before each in lower case.
type versions struct {
	of    map[string][]string
	names []string
	// subject is what a line that only says "Version:" is about.
	subject    string
	overflowed bool
}

var (
	// A version has a dot, and may go on with a pre-release or a revision.
	versionShape = text.LazyRegexp(`^\d+(?:\.\d+)+(?:[-.]?(?i:alpha|beta|rc|preview|dev|post|snapshot|canary|nightly)(?:[-.]?\d+)*|[-+_~]\d[0-9a-z]*)*`)
	// Runners describe an image, a task or a JDK in a block, whose first line names it.
	subjectLine = text.LazyRegexp(`^(?:Image|Environment|Task|Distribution) *: (\S.{0,60})$`)
	// An action's tag stays while the commit behind it moves.
	actionLine = text.LazyRegexp(`^Download action repository '([\w./@-]+)' \(SHA:([0-9a-f]{7})`)
)

func (v *versions) read(line string) {
	if len(line) < 80 && strings.Contains(line, ": ") {
		if found := subjectLine().FindStringSubmatch(line); found != nil {
			v.subject = logtext.Clean(found[1])
		}
	}
	if strings.HasPrefix(line, "Download action") {
		if found := actionLine().FindStringSubmatch(line); found != nil {
			v.add(found[1], found[2])
		}
	}
	for at := 1; at+1 < len(line); at++ {
		if line[at] != '.' || !isDigit(line[at-1]) || !isDigit(line[at+1]) {
			continue
		}
		before := strings.TrimRight(line[:at], "0123456789")
		version := versionShape().FindString(line[len(before):])
		at = len(before) + len(version)
		if at == len(line) || !isLetter(line[at]) && line[at] != '%' { // Otherwise it is a measure, such as 1.5s.
			v.add(v.nameOf(before, version), version)
		}
	}
}

// nameOf returns what a number is the version of, or "" if the text before it does not show that it is one. A number
// with one dot is more often a measure, so it needs a plain sign.
func (v *versions) nameOf(before, version string) string {
	before, hasV := strings.CutSuffix(before, "v")
	head := strings.TrimRight(before, ` '"(:=@/_-`)
	sign, word := before[len(head):], lastWord(head)
	if strings.HasSuffix(strings.ToLower(word), "version") {
		if head = strings.TrimRight(head[:len(head)-len("version")], " _.-"); head == "" {
			subject := v.subject
			v.subject = ""
			return subject
		}
		return shortName(lastWord(head), sign)
	}
	_, notAddress := netip.ParseAddr(version)
	isPlain := hasV || sign == "@" || sign == "==" || sign == "-" || sign == ":"
	if sign == "" || notAddress == nil || !isPlain && strings.Count(version, ".") < 2 {
		return ""
	}
	return shortName(word, sign)
}

func lastWord(text string) string {
	start := len(text)
	for start > 0 && (isLetter(text[start-1]) || isDigit(text[start-1]) || strings.IndexByte("@/._:+-", text[start-1]) >= 0) {
		start--
	}
	return text[start:]
}

// notNames stand before a version in a sentence or an address.
var notNames = strings.Fields(`to as from is of in on at by with and or for than the latest spec using found download tag tags jar pom`)

// shortName drops a file's folders and Maven's packaging, and keeps a module's path.
func shortName(word, sign string) string {
	if sign == "-" || sign == "_" || sign == "/" || strings.HasPrefix(word, "/") || strings.Contains(word, "://") {
		word = word[strings.LastIndexByte(word, '/')+1:]
	}
	word = strings.TrimSuffix(strings.TrimSuffix(word, ":jar"), ":pom")
	if word == "" || !isLetter(word[0]) && word[0] != '@' || slices.Contains(notNames, strings.ToLower(word)) {
		return ""
	}
	return word
}

func (v *versions) add(name, version string) {
	key := strings.ToLower(name)
	known := v.of[key]
	switch {
	case name == "" || len(name) > maxNameBytes || len(version) > maxVersionBytes:
	case len(known) > maxVersionsEach || slices.Contains(known, version):
	case known != nil:
		v.of[strings.Clone(key)] = append(known, strings.Clone(version))
	case len(v.names) == maxNames:
		v.overflowed = true
	default:
		if v.of == nil {
			v.of = map[string][]string{}
		}
		v.names = append(v.names, strings.Clone(name))
		v.of[strings.Clone(key)] = []string{strings.Clone(version)}
	}
}

// movedFrom leaves out a name with very many numbers, which are then no versions or not comparable. A move that another
// name has made already comes last, since the packages of one project move together.
func (v *versions) movedFrom(earlier *versions) []Moved {
	first, repeats, made := []Moved{}, []Moved{}, map[Moved]bool{}
	for _, name := range v.names {
		was, is := earlier.of[strings.ToLower(name)], v.of[strings.ToLower(name)]
		move := Moved{From: without(was, is), To: without(is, was)}
		switch {
		case move.From == "" || move.To == "" || max(len(was), len(is)) > maxVersionsEach:
		case made[move]:
			repeats = append(repeats, Moved{name, move.From, move.To})
		default:
			first, made[move] = append(first, Moved{name, move.From, move.To}), true
		}
	}
	return append(first, repeats...)
}

func without(versions, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(versions), func(own string) bool { return slices.Contains(others, own) }), ", ")
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
