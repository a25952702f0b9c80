package azdo

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// WorkItemFailure is a failed Helix work item, as a timeline issue reports it.
type WorkItemFailure struct {
	// HelixJobID is in lower case, and empty where the text does not say which job it was.
	HelixJobID string
	// HelixJobName is the job's label, which is usually "Leg - Queue".
	HelixJobName, Leg, Queue string
	WorkItem                 string
	// State and ExitCode are read from Details, such as "Finished, exit code -3".
	State    string
	ExitCode *int64
	Details  string
	// SourceFormat is legacy, monitor-warning or monitor-tree.
	SourceFormat string
}

// MonitorReport is what issue text says of failed work items. The text comes from the job that monitors Helix, or
// from the step that sent the work and waited for it.
type MonitorReport struct {
	// Failures have a job id and Unresolved have none. Neither lists a work item twice.
	Failures, Unresolved []WorkItemFailure
	// MonitorText reports that the text looks like a monitor's, whether or not it could be read.
	MonitorText bool
}

var (
	legacyEntry  = text.LazyRegexp(`(?i)work item (?:` + text.GUID + `/)?(.+?) in job (` + text.GUID + `) has failed`)
	warningEntry = text.LazyRegexp(`(?i)work item '(.+?)' in job '(.*?)' failed(?:[ \t]*\(((?:[^()\n]|\([^()\n]*\))*)\))?`)
	treeEntry    = text.LazyRegexp(`(?im)^[ \t│]*[├└]─[ \t]*(.+?) \(Job: (.*)`)

	treeHeading  = text.LazyRegexp(`failed work item (information|console logs):`)
	colourCode   = text.LazyRegexp(`\x1b\[[0-9;]*m`)
	labelWithID  = text.LazyRegexp(`(?i)^(?:(.*?)\s*\((` + text.GUID + `)\)|(` + text.GUID + `))$`)
	treeLabelEnd = text.LazyRegexp(`(?i)\(` + text.GUID + `\)\)`)
	consoleLabel = text.LazyRegexp(`(?i)console:`)
	jobLink      = text.LazyRegexp(`(?i)jobs/(` + text.GUID + `)`)
	exitCode     = text.LazyRegexp(`(?i)exit code\s*(-?\d+)`)
)

// Monitor reads the failures in all of the record's issues.
func (r Record) Monitor() MonitorReport { return readMonitor(r.Issues) }

// Monitor reads the failures in one issue.
func (i Issue) Monitor() MonitorReport { return readMonitor([]Issue{i}) }

// HasMonitorName reports a name such as "Monitor Helix Jobs".
func (r Record) HasMonitorName() bool {
	return text.ContainsFold(r.Name, "monitor") && text.ContainsFold(r.Name, "helix")
}

// BlamesSibling reports whether text has the fixed sentence with which a monitor fails when another job of its stage
// has failed. That job has the cause, and the sentence adds nothing to it.
func BlamesSibling(text string) bool {
	return strings.Contains(text, siblingFailed)
}

const siblingFailed = "One or more non-monitor pipeline jobs failed"

// failureSet remembers work items, so that the first report of each wins.
type failureSet map[[2]string]bool

func (s failureSet) add(failure WorkItemFailure) (isNew bool) {
	key := [2]string{cmp.Or(failure.HelixJobID, failure.HelixJobName), strings.ToLower(failure.WorkItem)}
	isNew = !s[key]
	s[key] = true
	return isNew
}

func readMonitor(issues []Issue) MonitorReport {
	var report MonitorReport
	seen := failureSet{}
	for _, issue := range issues {
		lower := strings.ToLower(issue.Message)
		if !strings.Contains(lower, "work item") && !strings.Contains(lower, "(job: ") {
			continue
		}
		failures := parseFailures(colourCode().ReplaceAllString(issue.Message, ""))
		report.MonitorText = report.MonitorText || len(failures) > 0 || treeHeading().MatchString(lower)
		for _, failure := range failures {
			switch {
			case !seen.add(failure):
			case failure.HelixJobID == "":
				report.Unresolved = append(report.Unresolved, failure)
			default:
				report.Failures = append(report.Failures, failure)
			}
		}
	}
	return report
}

// failureEntry is a failure and the offset at which its text starts.
type failureEntry struct {
	WorkItemFailure
	start int
}

func parseFailures(text string) []WorkItemFailure {
	entries := findEntries(text)
	failures := make([]WorkItemFailure, len(entries))
	for i, entry := range entries {
		end := len(text)
		if i+1 < len(entries) {
			end = entries[i+1].start
		}
		if entry.HelixJobID == "" {
			entry.HelixJobID = consoleJobID(text[entry.start:end])
		}
		failures[i] = entry.WorkItemFailure
	}
	return failures
}

// findEntries returns the entries of all three shapes in the order of the text.
func findEntries(text string) []failureEntry {
	var entries []failureEntry
	find := func(shape *regexp.Regexp, read func(groups []string) WorkItemFailure) {
		for _, at := range shape.FindAllStringSubmatchIndex(text, -1) {
			groups := make([]string, len(at)/2)
			for i := range groups {
				groups[i] = strings.TrimSpace(text[max(at[2*i], 0):max(at[2*i+1], 0)])
			}
			entries = append(entries, failureEntry{read(groups), at[0]})
		}
	}
	find(legacyEntry(), func(groups []string) WorkItemFailure { return newFailure("legacy", groups[1], groups[2], "") })
	find(warningEntry(), func(groups []string) WorkItemFailure {
		return newFailure("monitor-warning", groups[1], groups[2], groups[3])
	})
	find(treeEntry(), func(groups []string) WorkItemFailure {
		label, details := splitTreeEntry(groups[2])
		return newFailure("monitor-tree", groups[1], label, details)
	})
	slices.SortStableFunc(entries, func(a, b failureEntry) int { return cmp.Compare(a.start, b.start) })
	return entries
}

// splitTreeEntry splits "label) (details)". Both parts can hold parentheses of their own.
func splitTreeEntry(text string) (label, details string) {
	end := closingParenthesis(text)
	if at := treeLabelEnd().FindStringIndex(text); at != nil {
		end = at[1] - 1
	}
	rest := strings.TrimSpace(strings.TrimPrefix(text[end:], ")"))
	if inner, found := strings.CutPrefix(rest, "("); found {
		details = inner[:closingParenthesis(inner)]
	}
	return strings.TrimSpace(text[:end]), strings.TrimSpace(details)
}

// closingParenthesis finds the end of a group that opened before text, or returns the length of text.
func closingParenthesis(text string) int {
	depth := 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return i
		case c == ')':
			depth--
		}
	}
	return len(text)
}

func newFailure(format, workItem, label, details string) WorkItemFailure {
	failure := WorkItemFailure{SourceFormat: format, WorkItem: workItem, HelixJobName: label, Details: details}
	if groups := labelWithID().FindStringSubmatch(label); groups != nil {
		failure.HelixJobName, failure.HelixJobID = groups[1], strings.ToLower(groups[2]+groups[3])
	}
	failure.Leg = failure.HelixJobName
	if at := strings.LastIndex(failure.HelixJobName, " - "); at >= 0 {
		failure.Leg, failure.Queue = failure.HelixJobName[:at], failure.HelixJobName[at+len(" - "):]
	}
	state, _, _ := strings.Cut(details, ",")
	failure.State = strings.TrimSpace(state)
	if groups := exitCode().FindStringSubmatch(details); groups != nil {
		if code, err := strconv.ParseInt(groups[1], 10, 64); err == nil {
			failure.ExitCode = &code
		}
	}
	return failure
}

// consoleJobID returns the job that an entry's console links name, or "" unless they name exactly one.
func consoleJobID(entry string) string {
	at := consoleLabel().FindStringIndex(entry)
	if at == nil {
		return ""
	}
	id := ""
	for _, groups := range jobLink().FindAllStringSubmatch(entry[at[1]:], -1) {
		if id != "" && !strings.EqualFold(id, groups[1]) {
			return ""
		}
		id = strings.ToLower(groups[1])
	}
	return id
}
