package extract

import "strings"

// marker is what a line says about the steps of a job.
type marker uint8

const (
	markerNone    marker = iota
	markerStart          // A step starts.
	markerCleanup        // What follows is the runner tidying up.
	markerPassed         // The step ended well.
	markerFailed         // The step ended badly.
)

// logStep is a stretch of a log that one command or task printed.
type logStep struct {
	failed, cleanup bool
	strict          bool // A tool said that its warnings are errors.
	end             int  // The order of its last line, or 0 while it runs.
	calmAtEnd       int  // How many calm lines the log had by then.
	passedBefore    int  // How many named steps had ended well when it began.
	// lastStage is the stage of Jenkins in which it last ran a command.
	lastStage string
	// title is the line that names the step or its command.
	title logLine
}

// stepMarker knows the markers of GitHub Actions, Azure Pipelines, Travis CI, Jenkins, GitLab and CircleCI.
func stepMarker(l *logLine) marker {
	body := l.body
	switch {
	case body == "" || !l.flagged && body[len(body)-1] != '.' && strings.IndexByte("#tsCDEBRUSFJ[", body[0]) < 0:
		return markerNone // No marker below starts or ends like this.
	case isGitLabCleanup(body), isJenkinsCleanup(body), body == "Finished: SUCCESS", body == "Job succeeded",
		startsWithAny(body, "Post job cleanup.", "Cleaning up orphan processes", "##[section]Finishing: ", "Done. Your build exited"):
		return markerCleanup
	case startsWithAny(body, "##[group]Run ", "##[section]Starting: ", "travis_time:start:", "section_start:"):
		return markerStart
	case strings.HasSuffix(body, `" exited with 0.`):
		return markerPassed
	case l.flagged && isExitNotice(body),
		startsWithAny(body, "ERROR: Job failed: exit", "ERROR: Job failed: command terminated", "ERROR: script returned exit code",
			"Exited with code "),
		strings.HasPrefix(body, "Build step '") && strings.HasSuffix(body, "as failure"),
		body[len(body)-1] == '.' && containsAny(body, `" exited with `, `" failed and exited with `) && !strings.Contains(body, "with code"):
		return markerFailed
	}
	return markerNone
}

// isGitLabCleanup recognises the sections that GitLab runs after the script and before its verdict, by their markers or,
// in a copy of its page, by their titles.
func isGitLabCleanup(body string) bool {
	if section, ok := strings.CutPrefix(body, "section_start:"); ok {
		return startsWithAny(skipDigits(section), ":after_script", ":upload_artifacts", ":archive_cache", ":cleanup_file_variables")
	}
	return startsWithAny(body, "Running after_script", "Uploading artifacts for ", "Cleaning up project directory", "Cleaning up file based")
}

// isJenkinsCleanup recognises what a pipeline does between a failure and its verdict.
func isJenkinsCleanup(body string) bool {
	return body == "[Pipeline] { (Declarative: Post Actions)" ||
		strings.HasPrefix(body, `Stage "`) && strings.HasSuffix(body, "due to earlier failure(s)")
}

// blankEcho removes the script and the settings that GitHub Actions prints under the title in view, and returns the
// script. A group that a script opens may have such a title too, but no settings.
func blankEcho(v logView) (script string) {
	length := v.until(lookAhead, "##[endgroup]")
	lines := v.until(length, "shell: ", "with:")
	if lines == length {
		return ""
	}
	script = v.join(1, lines)
	blank(v, 1, length)
	return script
}

// blankQuotedScript removes a script of several lines that Travis CI repeats in the verdict that ends in view.
func blankQuotedScript(v logView) {
	const opening = `The command "`
	if verdict := v.body(0); strings.HasPrefix(verdict, opening) || !strings.Contains(verdict, "exited with ") {
		return
	}
	for first := -1; v.line(first).marker == markerNone; first-- {
		if strings.HasPrefix(v.body(first), opening) {
			blank(v, first, -1)
			return
		}
	}
}

func blank(v logView, first, last int) {
	for i := first; i <= last; i++ {
		l := v.line(i)
		*l = logLine{number: l.number, order: l.order}
	}
}

// isExitNotice recognises a runner's report that a script failed, which says nothing of why.
func isExitNotice(body string) bool {
	if startsWithAny(body, "Process completed with exit code", "Script failed with exit code",
		"Script failed with error: Error: The process") {
		return true
	}
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(body, "Error: "), "The process '"); ok {
		return strings.Contains(rest, "' failed with exit code")
	}
	if !startsWithAny(body, "Bash ", "Cmd.exe ", "PowerShell ") {
		return false
	}
	return containsAny(body, " exited with code", " wrote one or more lines") || quotesOnlyANumber(body)
}

// quotesOnlyANumber recognises an exit notice of Azure Pipelines in any language.
func quotesOnlyANumber(body string) bool {
	parts := strings.FieldsFunc(body+" ", func(r rune) bool { return strings.ContainsRune(`'"«»„“”`, r) })
	return len(parts) == 3 && isNumber(strings.Trim(parts[1], "- \u00a0")) && len(body) < 100
}
