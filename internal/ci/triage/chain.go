package triage

import (
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/ci/extract"
)

func isChain(s extract.Signal) bool { return s.Origin.Parser == "python-chain" }

// abridgeChains leaves as the evidence of Python's chained exceptions only their messages, the last first.
func abridgeChains(signals []extract.Signal) []extract.Signal {
	for i, s := range signals {
		if !isChain(s) || s.TestName != "" {
			continue
		}
		// The stack trace starts with the earlier messages and the sentences that link them.
		earlier, _, _ := strings.Cut(s.StackTrace, "Traceback (most recent call last):")
		messages := strings.Split(earlier, "\n")
		signals[i].Quote = nil
		for _, line := range slices.Backward(s.Quote) {
			if line.Number != s.Origin.LastLine && (!slices.Contains(messages, line.Text) || strings.Contains(line.Text, " above exception")) {
				continue
			}
			signals[i].Quote = append(signals[i].Quote, line)
		}
	}
	return signals
}
