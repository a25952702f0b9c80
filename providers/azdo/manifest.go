package azdo

import (
	"cmp"
	"context"
	"strings"

	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// SiteOf makes a bare build id mean the snapshot's project, if it has only one.
func SiteOf(baseURL string, header manifest.Header) Site {
	site := Site{BaseURL: baseURL, ProjectNames: map[string]string{}}
	projects := map[string]Project{}
	if asked := header.Source; asked != nil && asked.Org != "" {
		projects[strings.ToLower(asked.Org+"/"+asked.Project)] = Project{Org: asked.Org, Name: asked.Project}
	}
	for _, build := range header.Holdings.Builds {
		name := strings.ToLower(build.Org + "/" + build.Project)
		if !build.Filled {
			projects[name] = cmp.Or(projects[name], Project{Org: build.Org, Name: build.Project})
		}
		if build.ProjectID != "" {
			site.ProjectNames[strings.ToLower(build.ProjectID)] = build.Project
		}
	}
	for _, only := range projects {
		if len(projects) == 1 {
			site.Default = only
		}
	}
	return site
}

// Hold implements manifest.Holder. A build has only its identifiers if its record is a failure.
func (provider) Hold(ctx context.Context, source providers.Source, record providers.Ref, baseURL string, m *manifest.Manifest) {
	if record.Class == helix.ClassJob {
		m.Holdings.HelixJobs = append(m.Holdings.HelixJobs, record.JobID)
		return
	}
	ref, build := readerOf(source, record).withCapitals(ctx)
	m.Holdings.Builds = append(m.Holdings.Builds, manifest.HeldBuild{
		Org: ref.Org, Project: ref.Name, ProjectID: build.Project.ID, BuildID: ref.ID, BuildURL: Site{BaseURL: baseURL}.WebURL(ref),
		DefinitionName: build.Definition.Name, SourceBranch: build.SourceBranch, Status: build.Status, Result: build.Result,
	})
}

// withCapitals spells the project as the record does, if that can be read, since a key has lost the name's capitals.
func (r Reader) withCapitals(ctx context.Context) (BuildRef, Build) {
	build, _ := r.Build(ctx)
	if strings.EqualFold(build.Project.Name, r.Name) {
		r.Name = build.Project.Name
	}
	return r.BuildRef, build
}
