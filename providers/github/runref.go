package github

import (
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

var repoName = text.LazyRegexp(`^([A-Za-z0-9][A-Za-z0-9_-]{0,99})/([A-Za-z0-9_.-]{1,100})$`)

// Repo is a repository. As text and in JSON it is owner/name.
type Repo struct {
	Owner string
	Name  string
}

// ParseRepo accepts exactly owner/name.
func ParseRepo(text string) (Repo, error) {
	parts := repoName().FindStringSubmatch(text)
	if parts == nil || parts[2] == "." || parts[2] == ".." {
		return Repo{}, fmt.Errorf("%.120q is not a repository; give exactly owner/name, such as acme/web", withoutSecrets(text))
	}
	return Repo{Owner: parts[1], Name: parts[2]}, nil
}

// RepoOf returns the repository that a resource belongs to.
func RepoOf(ids providers.Resource) Repo { return Repo{Owner: ids.RepoOwner, Name: ids.Repo} }

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// Folded returns the repository in lower case, since GitHub takes any.
func (r Repo) Folded() Repo {
	return Repo{Owner: strings.ToLower(r.Owner), Name: strings.ToLower(r.Name)}
}

// MarshalText implements encoding.TextMarshaler.
func (r Repo) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Repo) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRepo(string(text))
	return err
}

// RunRef names one run, with all its attempts.
type RunRef struct {
	Repo Repo
	ID   int64
}

// IDs returns the run's identifiers.
func (r RunRef) IDs() providers.Resource {
	return providers.Resource{RepoOwner: r.Repo.Owner, Repo: r.Repo.Name, RunID: r.ID}
}

// RunOf returns the run that a resource belongs to.
func RunOf(ids providers.Resource) RunRef { return RunRef{Repo: RepoOf(ids), ID: ids.RunID} }

// withoutSecrets drops the parts of a URL that can hold a token.
func withoutSecrets(text string) string {
	if before, _, found := strings.Cut(text, "?"); found {
		text = before + "?…"
	}
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		return "…" + text[at:]
	}
	return text
}
