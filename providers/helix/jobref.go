package helix

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// maxItemNameBytes keeps a work item's key within its bound even when every byte is escaped.
const maxItemNameBytes = 1024

var pastedJobID = text.LazyRegexp(`^[{(]?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})[}).,;\]]*$`)

// JobRef is what a job's id or URL names.
type JobRef struct {
	// JobID is a GUID in lower case.
	JobID string
	// WorkItem, FileName and Console are set where a URL goes on to name them.
	WorkItem, FileName string
	Console            bool
}

// ParseJobRef reads a job's GUID, or a URL whose path has jobs/<guid>, as people paste them.
func ParseJobRef(text string) (JobRef, error) {
	text = providers.Unpasted(text)
	if id, ok := canonicalJobID(text); ok {
		return JobRef{JobID: id}, nil
	}
	// The query and the user part may hold a token, so they are neither read nor repeated.
	text, _, _ = strings.Cut(text, "?")
	text, _, _ = strings.Cut(text, "#")
	path := decodedSegments(text)
	for i := 1; i < len(path); i++ {
		if id, ok := canonicalJobID(path[i]); ok && strings.EqualFold(path[i-1], "jobs") {
			return refBelow(id, path[i+1:]), nil
		}
	}
	return JobRef{}, fmt.Errorf("%.120q is not a Helix job id or URL; give the whole GUID, or a link whose path has jobs/<guid>",
		text[strings.LastIndexByte(text, '@')+1:])
}

// Item returns the work item that is named, else the one in the URL.
func (r JobRef) Item(named string) (string, error) {
	name := cmp.Or(strings.TrimSpace(named), r.WorkItem)
	switch {
	case name == "":
		return "", errors.New("workItem is required unless jobId is a URL with /workitems/<name>; helix_status lists the names")
	case name == "." || name == ".." || len(name) > maxItemNameBytes:
		return "", fmt.Errorf("%.80q is not the name of a work item; helix_status lists the names", name)
	}
	return name, nil
}

func canonicalJobID(text string) (string, bool) {
	groups := pastedJobID().FindStringSubmatch(strings.ToLower(text))
	if groups == nil {
		return "", false
	}
	return strings.Join(groups[1:], "-"), true
}

// decodedSegments is more lenient than url.Parse, because logs print work item names unescaped.
func decodedSegments(address string) []string {
	segments := strings.FieldsFunc(address, func(c rune) bool { return c == '/' })
	for i, segment := range segments {
		if decoded, err := url.PathUnescape(segment); err == nil {
			segments[i] = decoded
		}
	}
	return segments
}

func refBelow(jobID string, path []string) JobRef {
	ref := JobRef{JobID: jobID}
	if len(path) < 2 || !strings.EqualFold(path[0], "workitems") ||
		slices.Contains([]string{"console", "files", "details"}, strings.ToLower(path[1])) {
		return ref
	}
	ref.WorkItem = path[1]
	ref.Console = len(path) == 3 && strings.EqualFold(path[2], "console")
	if len(path) > 3 && strings.EqualFold(path[2], "files") {
		ref.FileName = strings.Join(path[3:], "/")
	}
	return ref
}
