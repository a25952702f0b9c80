package helix

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hlx/hlx/internal/text"
)

// Mention is a job, or one of its work items, that a build's text names.
type Mention struct {
	// JobID is in lower case. WorkItem is empty where only the job is named.
	JobID, WorkItem string
	// Failed reports that the text says the work item, or a test in it, failed.
	Failed bool
}

const (
	guidBytes = 36
	// maxMentionedName is far above any real name. A longer one leaves a mention of the job alone.
	maxMentionedName = 1024
)

// mentionShape is one way that text names a job. Its groups are job, and optionally item or escaped.
type mentionShape struct {
	// hint is lower-case text that every match holds, which is cheaper to look for than the pattern.
	hint    string
	pattern func() *regexp.Regexp
}

func newMentionShape(hint, pattern string) mentionShape {
	return mentionShape{hint, sync.OnceValue(func() *regexp.Regexp {
		ids := strings.NewReplacer("{job}", `(?P<job>`+text.GUID+`)`, "{guid}", text.GUID)
		return regexp.MustCompile(`(?i)` + ids.Replace(pattern))
	})}
}

var (
	// An item group is only in sentences about failures. A link is about one if the words before it say so.
	mentionShapes = []mentionShape{
		newMentionShape(" has failed", `work item (?:{guid}/)?(?P<item>.+?) in job {job} has failed`),
		newMentionShape("' failed", `work item '(?P<item>[^\n]+?)' in job '(?:[^\n]*?\()??{job}\)?' failed`),
		newMentionShape("(job: ", `[├└]─[ \t]*(?P<item>.+?) \(Job: (?:.*?\()??{job}\)`),
		newMentionShape("/console", `(?P<failure>failure log:|test tab or this console log:|\bconsole:)?[ \t]*`+
			`https?://[^\s"'<>]*?/jobs/{job}/workitems/(?P<escaped>[^/?#\n]+)/console\b`),
		newMentionShape("/workitems", `/jobs/{job}/workitems`),
		newMentionShape("helix", `https?://helix[^\s"'<>]*?/jobs/{job}`),
		newMentionShape("/api/", `/api/(?:2019-06-17/)?jobs/{job}/details`),
		newMentionShape("sent helix job", `sent helix job {job}`),
		newMentionShape("completion of job", `waiting for completion of job {job}`),
		newMentionShape("finished work items", `job {job} on .+? is completed with \d+ finished work items`),
		newMentionShape("[helixjob:", `\[HelixJob:{job}\]`),
	}
)

// Mentions finds the jobs and work items in one log line, issue message or test run name, in the order of the text
// and each once. A job is listed alone only if none of its items is. Text that names none costs no allocation,
// unless it holds some other GUID.
func Mentions(text string) []Mention {
	if !mayHoldGUID(text) {
		return nil
	}
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "job") {
		return nil
	}
	var found []placedMention
	for _, shape := range mentionShapes {
		if strings.Contains(lower, shape.hint) {
			for _, at := range shape.pattern().FindAllStringSubmatchIndex(text, -1) {
				found = append(found, placedMention{shape.read(text, at), at[0]})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b placedMention) int { return cmp.Compare(a.start, b.start) })
	return mergeMentions(found)
}

type placedMention struct {
	Mention
	start int
}

// mayHoldGUID looks for a GUID's four hyphens.
func mayHoldGUID(text string) bool {
	const firstHyphen = 8
	for len(text) >= guidBytes {
		at := strings.IndexByte(text[firstHyphen:], '-')
		if at < 0 || len(text)-at < guidBytes {
			return false
		}
		if text[at+13] == '-' && text[at+18] == '-' && text[at+23] == '-' {
			return true
		}
		text = text[at+1:]
	}
	return false
}

func (s mentionShape) read(text string, at []int) Mention {
	group := func(name string) string {
		if i := s.pattern().SubexpIndex(name); i >= 0 && at[2*i] >= 0 {
			// A copy, so that a mention does not keep a long line alive.
			return strings.Clone(text[at[2*i]:at[2*i+1]])
		}
		return ""
	}
	item := strings.TrimSpace(group("item"))
	failed := item != "" || group("failure") != ""
	if escaped := group("escaped"); escaped != "" {
		unescaped, _ := url.PathUnescape(escaped)
		item = cmp.Or(unescaped, escaped)
	}
	return newMention(group("job"), item, failed)
}

func newMention(jobID, item string, failed bool) Mention {
	if len(item) > maxMentionedName {
		item = ""
	}
	return Mention{JobID: strings.ToLower(jobID), WorkItem: item, Failed: failed}
}

func mergeMentions(found []placedMention) []Mention {
	var merged []Mention
	position, hasItems := map[Mention]int{}, map[string]bool{}
	for _, mention := range found {
		hasItems[mention.JobID] = hasItems[mention.JobID] || mention.WorkItem != ""
		key := Mention{JobID: mention.JobID, WorkItem: mention.WorkItem}
		if i, seen := position[key]; seen {
			merged[i].Failed = merged[i].Failed || mention.Failed
			continue
		}
		position[key] = len(merged)
		merged = append(merged, mention.Mention)
	}
	return slices.DeleteFunc(merged, func(mention Mention) bool { return mention.WorkItem == "" && hasItems[mention.JobID] })
}

// MentionInComment reads the work item that ran a test from the result's comment. The comment does not say whether
// the test failed, so Failed is false.
func MentionInComment(comment string) (Mention, bool) {
	var fields struct {
		JobID    string `json:"HelixJobId"`
		WorkItem string `json:"HelixWorkItemName"`
	}
	if json.Unmarshal([]byte(comment), &fields) != nil || !text.IsGUID(fields.JobID) {
		return Mention{}, false
	}
	return newMention(fields.JobID, fields.WorkItem, false), true
}
