package azdo

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

// PlanCandidate is an artifact that may belong to a job.
type PlanCandidate struct {
	Rank         int    `json:"rank"`
	ArtifactID   int64  `json:"artifactId"`
	ArtifactName string `json:"artifactName"`
	Source       string `json:"source,omitempty"`
	// Attempt is the N of an "AttemptN_" that was cut from the name.
	Attempt      int    `json:"attempt,omitempty"`
	ResourceType string `json:"resourceType,omitempty"`
	DownloadURL  string `json:"downloadUrl,omitempty"`
	SizeBytes    *int64 `json:"sizeBytes,omitempty"`
}

var attemptPrefix = text.LazyRegexp(`^Attempt(\d{1,9})_`)

// artifactIndex holds ranked candidates under the keys that its strategy compares.
type artifactIndex struct {
	strategy         string
	bySource, byName map[string][]PlanCandidate
}

func indexArtifacts(artifacts []Artifact, options PlanOptions) artifactIndex {
	type named struct {
		PlanCandidate
		jobName string
	}
	var all []named
	for _, artifact := range artifacts {
		if providers.MatchName(options.ArtifactPattern, artifact.Name) {
			candidate, jobName := newCandidate(artifact, options)
			all = append(all, named{candidate, jobName})
		}
	}
	text.Sort(all, func(a, b named) int {
		return cmp.Or(cmp.Compare(b.Attempt, a.Attempt), cmp.Compare(a.ArtifactName, b.ArtifactName), cmp.Compare(a.ArtifactID, b.ArtifactID))
	})
	index := artifactIndex{strategy: options.strategy(), bySource: map[string][]PlanCandidate{}, byName: map[string][]PlanCandidate{}}
	for _, candidate := range all {
		addRanked(index.bySource, strings.ToLower(candidate.Source), candidate.PlanCandidate)
		addRanked(index.byName, index.nameKey(candidate.jobName), candidate.PlanCandidate)
	}
	return index
}

// addRanked skips the empty key, under which unrelated names such as "日本" and "---" would meet.
func addRanked(lists map[string][]PlanCandidate, key string, candidate PlanCandidate) {
	if key != "" {
		candidate.Rank = len(lists[key])
		lists[key] = append(lists[key], candidate)
	}
}

// newCandidate also returns the part of the artifact's name that should be a job's.
func newCandidate(artifact Artifact, options PlanOptions) (PlanCandidate, string) {
	candidate := PlanCandidate{
		ArtifactID: artifact.ID, ArtifactName: artifact.Name, Source: artifact.Source,
		ResourceType: artifact.Resource.Type, DownloadURL: artifact.Resource.DownloadURL,
	}
	if size, err := strconv.ParseInt(artifact.Resource.Properties["artifactsize"], 10, 64); err == nil {
		candidate.SizeBytes = &size
	}
	name := strings.TrimPrefix(artifact.Name, options.ArtifactJobPrefix)
	if groups := attemptPrefix().FindStringSubmatch(name); groups != nil && !options.KeepAttemptPrefix {
		candidate.Attempt, _ = strconv.Atoi(groups[1])
		name = name[len(groups[0]):]
	}
	return candidate, name
}

func (x artifactIndex) nameKey(name string) string {
	return strings.Map(func(c rune) rune {
		if x.strategy == matchExact || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return -1
	}, strings.ToLower(name))
}

func (x artifactIndex) find(job Record) (candidates []PlanCandidate, matchedBy string) {
	bySource, byName := x.bySource[strings.ToLower(job.ID)], x.byName[x.nameKey(job.Name)]
	switch {
	case len(bySource) > 0 && (x.strategy == matchAuto || x.strategy == matchSourceID):
		return bySource, "source-id"
	case len(byName) == 0 || x.strategy == matchSourceID:
		return []PlanCandidate{}, ""
	case x.strategy == matchExact:
		return byName, "exact"
	default:
		return byName, "normalized-name"
	}
}
