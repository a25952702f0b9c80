package infra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const argoName = "inspect_argocd"

type argoInput struct {
	Name       string `json:"app_name" doc:"Exact name of an Application or ApplicationSet. Default all"`
	MaxResults int    `json:"max_results" default:"50" min:"1" max:"1000" doc:"Most applications to return"`
	Page
}

// Application is an Application, or the template of an ApplicationSet.
type Application struct {
	Identity
	Project tools.Null `json:"project"`
	// SourcePath and RepoURL are those of the first source that deploys something.
	SourcePath           tools.Null `json:"source_path"`
	RepoURL              tools.Null `json:"repo_url"`
	Sources              []Source   `json:"sources"`
	Destination          tools.Null `json:"destination"`
	DestinationNamespace tools.Null `json:"destination_namespace"`
	AutomatedSync        bool       `json:"automated_sync"`
	Findings             []Finding  `json:"findings"`
	Origin
}

// Source is one source of an Application.
type Source struct {
	RepoURL    string   `json:"repo_url"`
	Path       string   `json:"path,omitempty"`
	Chart      string   `json:"chart,omitempty"`
	Revision   string   `json:"target_revision,omitempty"`
	Ref        string   `json:"ref,omitempty"`
	ValueFiles []string `json:"value_files,omitempty"`
}

type argoData struct {
	Applications []Application `json:"applications"`
	Totals
	Paging
	Unread
}

func inspectArgo(ctx context.Context, env *tools.Env, in argoInput) (Answer[argoData], error) {
	graph, err := loadGraph(ctx, env)
	if err != nil {
		return Answer[argoData]{}, err
	}
	var names []string
	name, findings := strings.TrimSpace(in.Name), inspect(graph, checks.ArgoCD)
	objects := where(graph.Objects, func(o *kube.Object) bool {
		_, ok := o.ApplicationSpec()
		if ok {
			names = append(names, o.Name)
		}
		return ok && (name == "" || strings.EqualFold(o.Name, name))
	})
	var all []Application
	groups := copies(objects, func(o *kube.Object) string { return fmt.Sprint(applicationOf(o)) })
	for _, group := range groups {
		app := applicationOf(group[0])
		app.Origin = originOf(group)
		app.Findings, _ = findings.of(group)
		all = append(all, app)
	}
	text.Sort(all, func(a, b Application) int { return cmp.Compare(a.rank(), b.rank()) })
	rows, totals := findings.of(slices.Concat(groups...))
	data := argoData{Totals: totals, Unread: unreadOf(graph.Problems)}
	data.Applications, data.Paging = page(all, in.Offset, in.MaxResults, argoName, in)
	var files []string
	for _, app := range data.Applications {
		files = slices.Concat(files, []string{app.File}, filesOf(app.Findings))
	}
	result := fmt.Sprintf("Found %s: %s.", text.Count(len(all), "Argo CD application"), totals) + lead(rows)
	if len(all) == 0 && name != "" {
		result = fmt.Sprintf("The repository declares no Argo CD application named %.200q, among %d.%s", name, len(names), shown(text.Suggest(name, names)))
	}
	return Answered(result+data.Paging.note(len(data.Applications))+data.Unread.note(), files, data), nil
}

// rank is 0 for an application with an error, and else 1.
func (a Application) rank() int {
	if len(a.Findings) > 0 && a.Findings[0].Severity == checks.Error.String() {
		return 0
	}
	return 1
}

func applicationOf(o *kube.Object) Application {
	spec, _ := o.ApplicationSpec()
	field := func(keys ...string) tools.Null { return tools.Null(shown(spec.Text(keys...))) }
	app := Application{
		Identity: identityOf(o), Project: field("project"), Sources: []Source{}, AutomatedSync: checks.IsAutomated(spec),
		Destination: cmp.Or(field("destination", "server"), field("destination", "name")), DestinationNamespace: field("destination", "namespace"),
	}
	for _, node := range kube.SourcesOf(spec) {
		app.Sources = append(app.Sources, Source{
			RepoURL: shown(node.Text("repoURL")), Path: shown(node.Text("path")), Chart: shown(node.Text("chart")),
			Revision: shown(node.Text("targetRevision")), Ref: shown(node.Text("ref")), ValueFiles: text.Map(node.Texts("helm", "valueFiles"), shown),
		})
	}
	if len(app.Sources) > 0 {
		main := app.Sources[max(0, slices.IndexFunc(app.Sources, func(s Source) bool { return s.Path+s.Chart != "" }))]
		app.SourcePath, app.RepoURL = tools.Null(main.Path), tools.Null(main.RepoURL)
	}
	return app
}
