package logtext

import (
	"regexp/syntax"
	"time"
)

// stampShape is the time that a CI agent puts before a line, with 0 for any digit.
const stampShape = "0000-00-00T00:00:00.0000000Z "

func startsWithStamp(line []byte) bool {
	if len(line) < len(stampShape) {
		return false
	}
	for i := range len(stampShape) {
		if c := line[i]; c != stampShape[i] && (stampShape[i] != '0' || c-'0' > 9) {
			return false
		}
	}
	return true
}

// Time returns the line's timestamp, or zero if it has none.
func (h Hit) Time() time.Time {
	if !startsWithStamp(h.whole) {
		return time.Time{}
	}
	at, _ := time.Parse(time.RFC3339Nano, string(h.whole[:len(stampShape)-1]))
	return at
}

// canStartInStamp runs a program over every possible timestamp at once, starting at each of its bytes. It takes all
// assertions to hold, so it errs only towards true.
func canStartInStamp(program *syntax.Prog) bool {
	var threads []uint32
	for _, shape := range stampShape {
		threads = append(threads, uint32(program.Start))
		pending, seen := threads, make([]bool, len(program.Inst))
		for threads = nil; len(pending) > 0; {
			at := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; seen[at] {
				continue
			}
			seen[at] = true
			switch step := &program.Inst[at]; step.Op {
			case syntax.InstMatch:
				return true
			case syntax.InstFail:
			case syntax.InstAlt, syntax.InstAltMatch:
				pending = append(pending, step.Out, step.Arg)
			case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
				pending = append(pending, step.Out)
			default:
				if accepts(step, shape) {
					threads = append(threads, step.Out)
				}
			}
		}
	}
	return len(threads) > 0
}

func accepts(step *syntax.Inst, shape rune) bool {
	for digit := '1'; shape == '0' && digit <= '9'; digit++ {
		if step.MatchRune(digit) {
			return true
		}
	}
	return step.MatchRune(shape)
}
