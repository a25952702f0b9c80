package azdo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

const allowedProjects = "allowedProjects"

func (provider) Allowlist() providers.Allowlist {
	aliases := func(origin providers.Origin) providers.AliasMatcher {
		return (&projectAliases{origin: origin, known: map[string]projectIdentity{}}).isAmong
	}
	return providers.Allowlist{Key: allowedProjects, Parse: parseListedProject, Aliases: aliases}
}

func (provider) Scope(key providers.Key) (providers.Scope, error) {
	segments := key.Segments()
	switch {
	case key.Under(Provider):
		segments = segments[1:]
	case key.Under(helix.Provider + "/builds"):
		segments = segments[2:]
	case key.Under(helix.Provider + "/jobs"):
		// No list governs a Helix job: its key names no project, and any project, or none, may have sent it.
		return providers.Scope{}, nil
	default:
		return providers.Scope{}, errors.New("a download by URL alone names no project or repository; " +
			"list the work item's files first, or name the job and work item")
	}
	return providers.Scope{List: allowedProjects, Name: strings.ToLower(strings.Join(segments[:min(2, len(segments))], "/"))}, nil
}

// parseListedProject also takes a name as a URL spells it, since a project's own name cannot hold a percent sign.
func parseListedProject(text string) (string, error) {
	plain, err := url.PathUnescape(text)
	org, name, _ := strings.Cut(plain, "/")
	project := Project{Org: strings.TrimSpace(org), Name: strings.TrimSpace(name)}
	if err != nil || project.Validate() != nil {
		return "", fmt.Errorf("%.80q is not a project; give exactly org/project, such as dnceng-public/public", text)
	}
	return project.Org + "/" + project.Name, nil
}

func (p provider) Validate(ref providers.Ref) (err error) {
	if ref.Key().Under(helix.Provider + "/jobs") {
		_, err = helix.ParseJobRef(ref.JobID)
	} else {
		_, err = p.ParseProject(ref.Org, ref.Project)
	}
	return err
}

const (
	lookUpTimeout = 30 * time.Second
	// A look-up that found nothing stands this long, so that checking many keys does not repeat it for each.
	retryLookUp = 10 * time.Second
)

var projectID = text.LazyRegexp(`^` + text.GUID + `$`)

// projectAliases matches names with ids. It asks only about listed projects, never about the one in question.
type projectAliases struct {
	origin providers.Origin

	mu    sync.Mutex
	known map[string]projectIdentity
}

// projectIdentity is zero in ProjectInfo for a project that has no build, or that the caller cannot see.
type projectIdentity struct {
	ProjectInfo
	failure *providers.Error
	at      time.Time
}

// isAmong reports whether wanted is a listed project under its other spelling. All are org/project in lower case.
func (p *projectAliases) isAmong(listed []string, wanted string) (bool, *providers.Error) {
	var failure *providers.Error
	org, name, _ := strings.Cut(wanted, "/")
	for _, entry := range listed {
		entryOrg, entryName, _ := strings.Cut(entry, "/")
		if entryOrg != org || projectID().MatchString(entryName) == projectID().MatchString(name) {
			continue
		}
		is := p.identify(org, entryName)
		if is.ID != "" && (strings.EqualFold(is.ID, name) || strings.EqualFold(is.Name, name)) {
			return true, nil
		}
		failure = cmp.Or(failure, is.failure)
	}
	if failure == nil {
		return false, nil
	}
	advice := ". Listing the project by both name and id avoids this look-up"
	return false, &providers.Error{Kind: failure.Kind, Message: failure.Message + advice}
}

func (p *projectAliases) identify(org, name string) projectIdentity {
	p.mu.Lock()
	defer p.mu.Unlock()
	is := p.known[org+"/"+name]
	if is.ID != "" || time.Since(is.at) < retryLookUp {
		return is
	}
	info, err := p.lookUp(org, name)
	is = projectIdentity{ProjectInfo: info, at: time.Now()}
	if err != nil && !providers.IsKind(err, providers.NotFound) && !providers.IsKind(err, providers.AccessDenied) {
		is.failure = cmp.Or(providers.AsError(err), &providers.Error{Kind: providers.TransportError, Message: err.Error()})
	}
	p.known[org+"/"+name] = is
	return is
}

// lookUp reads the project off its builds, since the route for projects needs a scope that a token may lack.
func (p *projectAliases) lookUp(org, name string) (ProjectInfo, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	response, err := p.origin.Fetch(ctx, providers.Request{Ref: ClassBuildList.Of(providers.Resource{Org: org, Project: name})})
	if err != nil {
		return ProjectInfo{}, err
	}
	defer response.Body.Close()
	var page struct {
		Value []struct{ Project ProjectInfo }
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, providers.MaxDocumentBytes)).Decode(&page); err != nil || len(page.Value) == 0 {
		return ProjectInfo{}, err
	}
	return page.Value[0].Project, nil
}
