package azdo

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hlx/hlx/providers"
)

// PublicURL is the hosted service, which an organisation and a project follow.
const PublicURL = "https://dev.azure.com"

// URLVariable gives the address of another server.
const URLVariable = "HLX_AZDO_URL"

// Project is an organisation's project, by name or id.
type Project struct {
	Org  string
	Name string
}

// DefaultProject is what a bare build id means unless the caller knows better.
func DefaultProject() Project { return Project{Org: "dnceng-public", Name: "public"} }

// Validate refuses names that cannot be one segment of a request's path.
func (p Project) Validate() error {
	for _, name := range []string{p.Org, p.Name} {
		if strings.Trim(name, ". ") == "" || len(name) > 256 || strings.ContainsFunc(name, func(c rune) bool {
			return c < ' ' || strings.ContainsRune(`/\?#`, c)
		}) {
			return fmt.Errorf("%.80q is not the name of an organisation or project; give it as it appears in the build's URL", name)
		}
	}
	return nil
}

func (p Project) prefix() providers.Key {
	return providers.NewKey(Provider, strings.ToLower(p.Org), strings.ToLower(p.Name))
}

// BuildRef names one build.
type BuildRef struct {
	Project
	ID int64
}

// IDs returns the build's identifiers, to which those of a resource below it are added.
func (b BuildRef) IDs() providers.Resource {
	return providers.Resource{Org: b.Org, Project: b.Name, BuildID: b.ID}
}

// BuildOf returns the build that a resource belongs to.
func BuildOf(ids providers.Resource) BuildRef {
	return BuildRef{Project: Project{Org: ids.Org, Name: ids.Project}, ID: ids.BuildID}
}

// Site reads and writes the addresses of builds on one server.
type Site struct {
	// BaseURL is the server's address, or empty for the hosted service.
	BaseURL string
	// Default is the project of a bare build id, or empty for DefaultProject.
	Default Project
	// ProjectNames maps lower-case project ids to names, so that a URL with an id finds evidence kept by name.
	ProjectNames map[string]string
}

// WebURL returns the build's results page.
func (s Site) WebURL(build BuildRef) string {
	if s.BaseURL == "" || providers.StandsInForHosted(s.BaseURL) {
		s.BaseURL = PublicURL
	}
	return fmt.Sprintf("%s/%s/_build/results?buildId=%d", s.OrgURL(build.Org), url.PathEscape(build.Name), build.ID)
}

// OrgURL returns the address of an organisation, or on Azure DevOps Server of a collection. BaseURL may end in it
// already, since that is the address which people and pipelines know.
func (s Site) OrgURL(org string) string {
	base, err := url.Parse(s.BaseURL)
	if err == nil && base.Path != "" && strings.HasSuffix(strings.ToLower(base.Path), "/"+strings.ToLower(org)) {
		return s.BaseURL
	}
	return cmp.Or(s.BaseURL, PublicURL) + "/" + url.PathEscape(org)
}

// ParseBuild reads a build id or URL as people paste them.
func (s Site) ParseBuild(text string) (BuildRef, error) {
	text = providers.Unpasted(text)
	if id, ok := parseID(strings.TrimPrefix(text, "#")); ok {
		return BuildRef{Project: cmp.Or(s.Default, DefaultProject()), ID: id}, nil
	}
	build, why := s.parseURL(text)
	if why != "" {
		// The query may hold a token, so it is not repeated.
		shown, _, _ := strings.Cut(text, "?")
		if _, afterUser, found := strings.Cut(shown, "@"); found {
			shown = afterUser
		}
		return BuildRef{}, fmt.Errorf("%.120q is not a build id or URL: %s; give a positive number or a link such as %s",
			shown, why, PublicURL+"/acme/web/_build/results?buildId=42")
	}
	build.Project = s.Named(build.Project)
	return build, build.Validate()
}

// ParseProject completes an organisation and project from the default. A build URL as org supplies both.
func (s Site) ParseProject(org, name string) (Project, error) {
	if strings.Contains(org, "/") {
		build, err := s.ParseBuild(org)
		return build.Project, err
	}
	fallback := cmp.Or(s.Default, DefaultProject())
	project := Project{Org: cmp.Or(strings.TrimSpace(org), fallback.Org), Name: cmp.Or(strings.TrimSpace(name), fallback.Name)}
	return s.Named(project), project.Validate()
}

// Named replaces a project's id with its name, where that is known.
func (s Site) Named(project Project) Project {
	project.Name = cmp.Or(s.ProjectNames[strings.ToLower(project.Name)], project.Name)
	return project
}

func parseID(text string) (int64, bool) {
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return id, err == nil && id > 0
}

// parseURL returns the build, or the reason that text names none.
func (s Site) parseURL(text string) (BuildRef, string) {
	address := providers.PastedURL(strings.ReplaceAll(text, "&amp;", "&"))
	if address == nil || address.Path == "" {
		return BuildRef{}, "it is neither"
	}
	path, known := s.pathFromOrg(address)
	if !known {
		return BuildRef{}, "its host is not Azure DevOps (set HLX_AZDO_URL for a server of your own)"
	}
	// Read as organisation, project and team, the default virtual directory would name a project that does not exist.
	if s.isBareHostOf(address) && len(path) > 3 && strings.EqualFold(path[0], "tfs") && !strings.HasPrefix(path[2], "_") {
		return BuildRef{}, "its collection is below /tfs (add that to HLX_AZDO_URL)"
	}
	if len(path) < 2 || strings.HasPrefix(path[1], "_") {
		return BuildRef{}, "it names no organisation and project"
	}
	id, ok := buildIDIn(path[2:], address.Query())
	if !ok {
		return BuildRef{}, "it has no buildId"
	}
	return BuildRef{Project: Project{Org: path[0], Name: path[1]}, ID: id}, ""
}

func (s Site) isOnSite(text string) bool {
	_, known := s.pathFromOrg(providers.PastedURL(text))
	return known
}

func (s Site) isBareHostOf(address *url.URL) bool {
	base, err := url.Parse(s.BaseURL)
	return err == nil && strings.EqualFold(base.Host, address.Host) && len(splitPath(base.Path)) == 0
}

// pathFromOrg returns the address's segments, starting with the organisation wherever the address keeps it.
func (s Site) pathFromOrg(address *url.URL) ([]string, bool) {
	if address == nil {
		return nil, false
	}
	path := splitPath(address.Path)
	host := strings.ToLower(address.Hostname())
	if org, legacy := strings.CutSuffix(host, ".visualstudio.com"); legacy && !strings.Contains(org, ".") {
		if len(path) > 0 && strings.EqualFold(path[0], "DefaultCollection") {
			path = path[1:]
		}
		return append([]string{org}, path...), true
	}
	if base, err := url.Parse(s.BaseURL); err == nil && base.Host != "" && strings.EqualFold(base.Host, address.Host) {
		prefix := splitPath(base.Path)
		if len(path) >= len(prefix) && slices.EqualFunc(path[:len(prefix)], prefix, strings.EqualFold) {
			start := len(prefix)
			if endsInOrg := start > 0 && len(path) > start+1 && strings.HasPrefix(path[start+1], "_"); endsInOrg {
				start--
			}
			return path[start:], true
		}
	}
	return path, host == "dev.azure.com"
}

func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '/' })
}

func buildIDIn(path []string, query url.Values) (int64, bool) {
	if len(path) >= 4 && slices.EqualFunc(path[:3], []string{"_apis", "build", "builds"}, strings.EqualFold) {
		return parseID(path[3])
	}
	for name, values := range query {
		if strings.EqualFold(name, "buildId") {
			// A link pasted from a sentence may carry its punctuation.
			return parseID(strings.TrimRight(values[0], ".,;)]"))
		}
	}
	return 0, false
}
