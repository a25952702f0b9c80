package infra

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/checks"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/kube"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
)

const checkName = "check_manifests"

type checkInput struct {
	Checks         []string `json:"checks" alias:"check" doc:"Any of selectors, ports, probes, ingress, gateway, hosts, references, namespaces, rbac, images, resources, argocd, helm, yaml. Default all"`
	Path           string   `json:"path" doc:"Only findings that involve this file or folder"`
	Name           string   `json:"name" doc:"Part of the name of the object or of what it refers to, or a pod's name"`
	Namespace      string   `json:"namespace" doc:"Only objects that are, or may be, in this namespace. With service_account, where it was denied"`
	Severity       string   `json:"severity" default:"info" enum:"info,warning,error" also:"warn=warning,warnings=warning,errors=error" doc:"Least severity"`
	ServiceAccount string   `json:"service_account" doc:"Explain a denial of this account: its name, or system:serviceaccount:namespace:name"`
	Verb           string   `json:"verb" doc:"The verb that service_account was denied, such as list"`
	Resource       string   `json:"resource" doc:"The resource that it was denied, such as pods, pods/log or deployments.apps"`
	MaxResults     int      `json:"max_results" default:"20" min:"1" max:"1000" doc:"Most findings to return"`
	Page
}

var severities = map[string]checks.Severity{"info": checks.Info, "warning": checks.Warning, "error": checks.Error}

type checkData struct {
	Findings []Finding `json:"findings"`
	Totals
	Checks []string `json:"checks"`
	// Objects counts those that the filters leave, once for each rendering.
	Objects int `json:"objects"`
	Paging
	Unread
}

func check(ctx context.Context, env *tools.Env, in checkInput) (answer Answer[checkData], err error) {
	chosen, err := in.chosen()
	if err != nil {
		return answer, err
	}
	checkout, err := evidence.Open(ctx, env.Source)
	if err != nil {
		return answer, err
	}
	scope := scope{name: in.Name, namespace: strings.ToLower(strings.TrimSpace(in.Namespace))}
	if scope.path, err = fileOrFolder(checkout, Relative(env, in.Path)); err != nil {
		return answer, err
	}
	graph, err := kube.Load(ctx, checkout)
	if err != nil {
		return answer, err
	}
	found := where(checks.Run(graph), func(f *checks.Finding) bool {
		if f.Convention {
			f.Severity = checks.Info
		}
		return f.Within(chosen...) && scope.holds(f) && f.Severity >= severities[in.Severity]
	})
	access, note, err := in.access(graph, scope)
	if err != nil {
		return answer, err
	}
	rows, totals := present(slices.Concat(access, found))
	data := checkData{Totals: totals, Checks: chosen, Objects: len(where(graph.Objects, scope.holdsObject))}
	elsewhere := slices.DeleteFunc(slices.Clone(graph.Problems), scope.holdsProblem)
	data.Unread = unreadOf(append(where(graph.Problems, scope.holdsProblem), elsewhere...))
	data.Findings, data.Paging = page(rows, in.Offset, in.MaxResults, checkName, in)
	first := lead(data.Findings)
	if verdicts, _ := present(access); len(verdicts) > 0 {
		first = lead(verdicts)
	}
	if data.Objects == 0 && len(rows) == 0 {
		note += " No object was in scope, so this says nothing of their health."
	}
	result := fmt.Sprintf("Checked %s: %s.", text.Count(data.Objects, "object"), totals) + first + note + data.Paging.note(len(data.Findings)) + data.Unread.note()
	return Answered(result, filesOf(data.Findings), data), nil
}

func (in checkInput) asksAccess() bool {
	return strings.TrimSpace(in.ServiceAccount+in.Verb+in.Resource) != ""
}

func (in checkInput) chosen() ([]string, error) {
	given := strings.FieldsFunc(strings.ToLower(strings.Join(in.Checks, ",")), func(c rune) bool { return strings.ContainsRune(",; \t\r\n", c) })
	for _, id := range given {
		if id != "all" && !slices.Contains(checks.IDs(), id) {
			return nil, fmt.Errorf("there is no check %.40q.%s The checks are %s", id, text.Suggest(id, checks.IDs()), strings.Join(checks.IDs(), ", "))
		}
	}
	if in.asksAccess() {
		given = append(given, checks.RBAC)
	}
	return where(checks.IDs(), func(id string) bool {
		return len(given) == 0 || slices.Contains(given, "all") || slices.Contains(given, id)
	}), nil
}

// access answers the question about a denial, if there is one. Only the path narrows that answer.
func (in checkInput) access(graph *kube.Graph, within scope) (found []*checks.Finding, note string, err error) {
	if !in.asksAccess() {
		return nil, "", nil
	}
	request, err := checks.NewRequest(in.ServiceAccount, in.Verb, in.Resource, in.Namespace)
	if err != nil {
		return nil, "", err
	}
	if found = where(checks.Access(graph, request), scope{path: within.path}.holds); len(found) == 0 {
		note = " No ServiceAccount, workload or binding here names the account " + shown(request.Account) + ", so nothing here grants it anything."
	}
	return found, note, nil
}
