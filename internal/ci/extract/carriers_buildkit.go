package extract

import "strings"

// buildKit reads the plain progress of "docker build".
type buildKit struct {
	sawOutput bool // A step's output has been shown as it came.
	repeating bool
}

// cutStep splits "#12 3.456 text" and "#12 DONE 0.1s". A stack frame may start with "#12 " too.
func (b *buildKit) cutStep(text string) (step, rest string, found bool) {
	if text[0] != '#' {
		return "", text, false
	}
	step, rest, _ = strings.Cut(text, " ")
	if !isNumber(step[1:]) {
		return "", text, false
	}
	if said, timed := cutSeconds(rest); timed {
		b.sawOutput = true
		return step, said, true
	}
	status := startsWithAny(rest, "DONE ", "ERROR", "CACHED", "CANCELED", "...", "sha256:", "extracting ", "transferring ") ||
		strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, "[internal function]")
	return step, rest, status
}

func cutSeconds(text string) (rest string, found bool) {
	seconds, rest, _ := strings.Cut(text, " ")
	whole, fraction, _ := strings.Cut(seconds, ".")
	if isNumber(whole) && isNumber(fraction) {
		return rest, true
	}
	return text, false
}

// inClosingRepeat follows the block in which BuildKit prints the last lines of a failed step again, each after its
// seconds alone. They are worth reading only if the step's whole output is not in the log.
func (b *buildKit) inClosingRepeat(text string) (rest string, seenBefore bool) {
	switch {
	case text == "------":
		b.repeating = false
	case strings.HasPrefix(text, " > [") && strings.HasSuffix(text, ":"):
		b.repeating = true
	case b.repeating:
		rest, timed := cutSeconds(text)
		return rest, timed && b.sawOutput
	}
	return text, false
}
