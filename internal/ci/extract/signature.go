package extract

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/hlx/hlx/internal/ci/testreport"
)

// maxIdentityBytes is how much of a message tells failures apart.
const maxIdentityBytes = 1 << 10

func signatureOf(identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(sum[:8])
}

// failure is what identifies a failure that is not a test's.
type failure struct {
	file, message, detail string
	category              Category
	symptom               *symptom
}

// failureIdentity is what stays the same about a failure. Line numbers are left out, because edits elsewhere in a file
// move them, and so is the file if the fault is not in it.
func failureIdentity(f failure) string {
	switch s := f.symptom; {
	case s != nil && s.whole:
		return s.phrases[0]
	case s != nil && f.category == CategoryInfrastructure && strings.Contains(f.message, "://"):
		// One outage breaks the download of many things.
		_, address, _ := strings.Cut(f.message, "://")
		host, _, _ := strings.Cut(strings.Fields(strings.NewReplacer(`"`, " ", "'", " ", ")", " ").Replace(address) + " .")[0], "/")
		return s.phrases[0] + "\n" + canonical(host)
	case f.liesElsewhere():
		f.file = ""
	}
	return baseName(f.file) + "\n" + canonical(withoutTelemetry(f.message)+" "+f.detail)
}

// liesElsewhere recognises a failure that any file would meet: an outage, or a module or header that is not there.
func (f failure) liesElsewhere() bool {
	return f.category == CategoryInfrastructure || f.category == CategoryDependency ||
		containsAny(f.message, "Cannot find module", "Can't resolve", "No such file or directory", "' file not found", "CS0246", "CS0234") ||
		strings.HasPrefix(f.message, "package ") && strings.HasSuffix(f.message, " does not exist")
}

// isGeneric reports that failures with quite different causes would have this one's signature.
func (f failure) isGeneric() bool {
	if f.symptom != nil && f.symptom.whole {
		return f.category == CategoryTimeout
	}
	return f.file == "" && (saysNothing(f.message) || isBareCrash(f.message))
}

// isBareCrash recognises a signal's name or an exception's type that comes without a reason.
func isBareCrash(message string) bool {
	if len(message) < 40 && startsWithAny(message, "Segmentation fault", "Killed", "Aborted", "Bus error") {
		return true
	}
	message, _ = cutAnyPrefix(message, `Exception in thread "main" `, "Unhandled exception. ")
	return namesException(message) && !strings.Contains(message, ":") ||
		containsAny(message, "WARNING: DATA RACE", "nil pointer dereference", "Object reference not set to an instance")
}

func testSignature(test, message string) string {
	message = upTo(message, causeLink)
	if message == testreport.UnrecordedFailure {
		message = unseenTry
	}
	if _, _, said, located := cutLocation(message); located && said != "" {
		message = said // A report keeps the place apart.
	}
	return signatureOf(IdentityOfTest(test) + "\n" + canonical(withoutExceptionType(message)))
}

// canonical masks what differs between two runs of one failure: folders, positions, times, addresses, ids, machines
// and platforms. Error codes, names and small numbers stay.
func canonical(message string) string {
	message = message[:min(len(message), 4*maxIdentityBytes)]
	for _, unit := range []string{" ms", " millisecond", " second", " minute", " bytes"} {
		message = strings.ReplaceAll(message, unit, unit[1:]) // With its unit, even a small number is masked.
	}
	return rewriteWords(message, canonicalWord)
}

// rewriteWords joins the words of text with single spaces, each as rewrite makes it. Brackets and quotes part words.
func rewriteWords(text string, rewrite func(previous, word string) string) string {
	var out strings.Builder
	out.Grow(min(len(text), maxIdentityBytes) + 1)
	previous, start := "", 0
	for i := 0; i <= len(text) && out.Len() < maxIdentityBytes; i++ {
		if i < len(text) && !partsWords[text[i]] {
			continue
		}
		if word := text[start:i]; word != "" {
			if kept := rewrite(previous, word); kept != "" {
				out.WriteString(kept)
				out.WriteByte(' ')
			}
			previous = word
		}
		// In "'}' expected" the quoted sign is the point.
		if i > 0 && i+1 < len(text) && text[i-1] == text[i+1] && strings.IndexByte(`'"`, text[i-1]) >= 0 {
			out.WriteByte(text[i])
		}
		start = i + 1
	}
	return out.String()
}

var partsWords = func() (table [256]bool) {
	for _, c := range []byte(" \t\r\n\"'`()[]{}<>,;=|") {
		table[c] = true
	}
	return table
}()

const masked = "#"

func canonicalWord(previous, word string) string {
	if trimmed := strings.TrimRight(word, ".:"); trimmed != "" {
		word = trimmed
	}
	hasDigit, hasSeparator := false, false
	for i := range len(word) {
		hasDigit, hasSeparator = hasDigit || isDigit(word[i]), hasSeparator || word[i] == '/' || word[i] == '\\'
	}
	switch {
	case !hasDigit && !hasSeparator:
		return maskPlatform(word)
	case hasDigit && introducesID(previous):
		return masked
	}
	if _, address, ok := strings.Cut(word, "://"); ok {
		word, _, _ = strings.Cut(address, "?")
	} else if hasSeparator && (isRooted(word) || word[0] == '.' || strings.Contains(word, `\`) || hasExtension(withoutPosition(word))) {
		word = baseName(word)
	}
	if !hasDigit {
		return maskPlatform(word)
	}
	if hasExtension(previous) && skipDigits(word) == "" || skipDigits(previous) == "" && previous != "" && skipDigits(word) == "" {
		return masked // The line and column of "file.cs(12,5)".
	}
	return maskParts(maskGUIDs(withoutPosition(word)))
}

func introducesID(word string) bool {
	switch strings.ToLower(strings.TrimSuffix(word, ":")) {
	case "agent", "machine", "host", "runner", "worker", "node", "pid", "process", "thread", "port", "line", "column", "id",
		"attempt", "after", "seed", "goroutine", "job", "build":
		return true
	}
	return false
}

// withoutPosition drops the ":12:5" after a file and the port after a host.
func withoutPosition(word string) string {
	for {
		colon := strings.LastIndexByte(word, ':')
		if colon <= 0 || skipDigits(word[colon+1:]) != "" || !strings.ContainsFunc(word[:colon], isWordRune) {
			return word
		}
		word = word[:colon]
	}
}

func maskGUIDs(word string) string {
	const size = len("00000000-0000-0000-0000-000000000000")
	for i := 0; i+size <= len(word); i++ {
		if id := word[i : i+size]; id[8] == '-' && id[13] == '-' && id[18] == '-' && id[23] == '-' && isHex(strings.ReplaceAll(id, "-", "")) {
			word = word[:i] + masked + word[i+size:]
		}
	}
	return word
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// maskParts masks a word that has digits, part by part.
func maskParts(word string) string {
	if rest := skipDigits(strings.TrimPrefix(word, "-")); rest == "" && len(word) <= 3 {
		return word
	}
	isQuantity := isDigit(word[0]) && !strings.HasPrefix(word, "0x") && !strings.ContainsAny(word, `/@`) && !hasExtension(word)
	if isQuantity || maskPlatform(word) == masked {
		return masked // A count, size, duration, date, version or address.
	}
	var out strings.Builder
	afterMask := false
	for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return r < 0x80 && strings.IndexByte("./-_:@+#", byte(r)) >= 0 }) {
		volatile := isVolatile(part)
		if !volatile {
			out.WriteString(part + ".")
		} else if !afterMask {
			out.WriteString(masked)
		}
		afterMask = volatile
	}
	return out.String()
}

func isVolatile(part string) bool {
	digits := len(part) - len(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, part))
	switch {
	case strings.HasPrefix(part, "0x"): // An address, unless it is an HRESULT or an NTSTATUS.
		return len(part) != 10 || !startsWithAny(part[2:], "800", "801", "C00", "c00")
	case digits == 0:
		return maskPlatform(part) == masked
	case len(part) <= 10 && isUpper(part[0]) && skipDigits(strings.TrimLeft(part, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) == "":
		return false // A code such as CS0103.
	case digits == 3 && isLetter(part[0]) && containsAny(part, "128", "256", "384", "512") && len(part) <= 9 && !isHex(part):
		return false // A width, as in sha256.
	}
	return digits == len(part) || digits >= 3 || len(part) >= 7 && isHex(part) || strings.HasPrefix(part, "tmp") ||
		maskPlatform(part) == masked
}

// maskPlatform masks the words by which the legs of a build matrix, and their clocks, differ.
func maskPlatform(word string) string {
	if len(word) < 2 || len(word) > 32 {
		return word
	}
	var buffer [32]byte
	for i := range len(word) {
		buffer[i] = word[i]
		if isUpper(word[i]) {
			buffer[i] |= 0x20
		}
	}
	lower := string(buffer[:len(word)]) // It stays on the stack, where strings.ToLower's would not.
	switch lower {
	case "debug", "release", "checked", "x86", "x64", "x86_64", "amd64", "arm", "armel", "arm64", "aarch64", "wasm", "linux",
		"windows", "windows_nt", "win", "osx", "macos", "darwin",
		"mon", "tue", "wed", "thu", "fri", "sat", "sun", "am", "pm":
		return masked
	}
	for _, family := range []string{"netcoreapp", "netstandard", "net"} {
		if version, ok := strings.CutPrefix(lower, family); ok && version != "" && isDigit(version[0]) {
			return masked
		}
	}
	if startsWithAny(lower, "win-", "linux-", "osx-") && maskPlatform(lower[strings.LastIndexByte(lower, '-')+1:]) == masked {
		return masked
	}
	return word
}
