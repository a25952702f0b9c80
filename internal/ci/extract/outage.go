package extract

import "strings"

// A wrong "infrastructure" tells people to retry. This file holds the reasons why the words of an outage may be none.

// maxOutageDistance is how many calm lines may follow a complaint about the network that is called the cause. A program
// that went on for longer got over it.
const maxOutageDistance = 25

// isOutlived reports a complaint about the network that the job got over.
func (f *logFinding) isOutlived() bool {
	if !f.guessed || f.flagged() || f.symptom.whole {
		return false
	}
	return f.survived || f.step.calmAtEnd-f.calm > maxOutageDistance || f.count == 1 && f.isBeforeAnotherStage()
}

// isBeforeAnotherStage reports that a later stage of a pipeline ran a command, which it does only if this one passed.
func (f *logFinding) isBeforeAnotherStage() bool {
	return f.work.shellLine > 0 && f.step.lastStage != f.work.name
}

// willBeRetried recognises a failed try that was not the last.
func willBeRetried(body string) bool {
	return containsAny(body, "tries remaining", "will retry") || strings.Contains(body, "Retry(total=") && !strings.Contains(body, "total=0")
}

// announcesRetry recognises the line with which a program answers a failed try.
func announcesRetry(body string) bool {
	return containsAny(body, "etrying", "etry in ", "rying again")
}

// networkCategory returns the category of a match whose symptom, which is in text, is one of the network's.
func networkCategory(m logMatch, text string) Category {
	// The resolver often listens on the job's own machine, whatever host is looked up.
	own := containsAny(text, "localhost", "127.0.0.1", "::1", "0.0.0.0") && !containsAny(text, ":53:", "proxyconnect")
	switch {
	case m.symptom.name == refusedName && own, looksUpBareName(text):
		return CategoryConfiguration
	case isAssertion(text):
		return CategoryTest
	case own && (m.category == CategoryUnknown || m.category == CategoryCrash) && !isDownload(text):
		return m.category
	}
	return CategoryInfrastructure
}

// looksUpBareName recognises the failed look-up of a name without a domain: a service of the job's own, or a stray argument.
func looksUpBareName(text string) bool {
	for _, lead := range []string{
		"ENOTFOUND ", "EAI_AGAIN ", "resolve host: ", "resolve hostname ", "tcp: lookup ", "UnknownHostException: ", `host name "`,
	} {
		if _, rest, found := strings.Cut(text, lead); found {
			host := rest[:nameEnd(rest)]
			return host != "" && !strings.Contains(host, ".")
		}
	}
	return false
}

// isAssertion recognises a check that quotes the answer which it got or wanted.
func isAssertion(text string) bool {
	return containsAny(text, "AssertionError", "AssertionFailedError") ||
		containsAny(text, " expected ", "Expected ") && containsAny(text, " got ", " but ")
}

// isDownload recognises a fetch of packages or code, for which a server on the job's own machine is only a mirror.
func isDownload(text string) bool {
	return containsAny(text, "npm ", "ERR_PNPM", "unable to access", "ownload", "ailed to fetch", "registry", "/v2/", "/@v/")
}
