package runtimetools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/gitops/cluster"
	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/internal/gitops/tools/infra"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

type appInput struct {
	AppName string `json:"app_name" required:"true" doc:"Name of the Application, or namespace/name"`
}

func argoTools() []tools.Tool {
	needs := cluster.Prefix(evidence.ClassApplication)
	return []tools.Tool{
		define("argocd_get_app", tools.ReadsProvider, needs,
			"Get an application's sync and health status, sources, conditions and last operation from Argo CD. inspect_argocd reads the repository instead.", getApp),
		define("argocd_get_app_events", tools.ReadsProvider, needs,
			"List an Argo CD application's deployments, conditions, last operation and what failed in it, oldest first. These are not Kubernetes events.", getAppEvents),
		define("argocd_get_app_resources", tools.ReadsProvider, needs,
			"List the resources of an Argo CD application with their sync and health status, those out of sync or unhealthy first.", getAppResources),
	}
}

func (c call) application(ctx context.Context, in appInput) (application, evidence.Output, error) {
	ref, err := cluster.ApplicationRef(objectName(in.AppName))
	if err != nil {
		return application{}, evidence.Output{}, err
	}
	raw, output, err := cluster.Read[json.RawMessage](ctx, c.Source, ref)
	if err != nil {
		return application{}, output, err
	}
	var app application
	if decodeShown(raw, &app) != nil || app.Metadata.Name == "" {
		return app, output, ref.Errorf(providers.InvalidResponse, "argocd printed something other than an Application for %s; run argocd app get to see it", ref.Name)
	}
	return app, output, nil
}

// AppData is the data of argocd_get_app.
type AppData struct {
	Run
	Application *AppSummary `json:"application,omitempty"`
}

// AppSummary is an application's state.
type AppSummary struct {
	Name          string      `json:"name"`
	Project       string      `json:"project"`
	SyncStatus    string      `json:"sync_status"`
	HealthStatus  string      `json:"health_status"`
	HealthMessage string      `json:"health_message,omitempty"`
	Revision      string      `json:"revision,omitempty"`
	AutomatedSync bool        `json:"automated_sync"`
	Sources       []AppSource `json:"sources"`
	Destination   Destination `json:"destination"`
	// Conditions and Operation read as "ComparisonError: message".
	Conditions []string `json:"conditions"`
	Operation  string   `json:"operation,omitempty"`
}

// AppSource is where an application's manifests come from.
type AppSource struct {
	RepoURL        string `json:"repo_url"`
	Path           string `json:"path,omitempty"`
	Chart          string `json:"chart,omitempty"`
	TargetRevision string `json:"target_revision,omitempty"`
}

// Destination is where they go.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

func getApp(ctx context.Context, c call, in appInput) (infra.Answer[AppData], error) {
	app, output, err := c.application(ctx, in)
	if err != nil {
		return failed(c, err, func(run Run) AppData { return AppData{Run: run} })
	}
	summary := app.summary()
	data := AppData{Run: c.runOf(output), Application: &summary}
	data.setStdout(output.Stdout, keepEnds)
	result := fmt.Sprintf("Application %s: sync %s, health %s, %s", summary.Name, summary.SyncStatus, summary.HealthStatus, text.Count(len(app.Status.Conditions), "condition"))
	if operation := app.Status.OperationState; operation != nil {
		result += ", last operation " + operation.Phase
	}
	return infra.Answered(oneLine(result), nil, data), nil
}

func (a application) summary() AppSummary {
	automated := a.Spec.SyncPolicy.Automated
	summary := AppSummary{
		Name: a.Metadata.Name, Project: a.Spec.Project, SyncStatus: cmp.Or(a.Status.Sync.Status, "Unknown"),
		HealthStatus: cmp.Or(a.Status.Health.Status, "Unknown"), HealthMessage: a.Status.Health.Message, Revision: a.Status.Sync.String(),
		AutomatedSync: automated != nil && (automated.Enabled == nil || *automated.Enabled),
		Destination:   a.Spec.Destination, Conditions: []string{},
	}
	sources := a.Spec.Sources
	if len(sources) == 0 && a.Spec.Source != nil {
		sources = []applicationSource{*a.Spec.Source}
	}
	summary.Sources = text.Map(sources, func(source applicationSource) AppSource { return AppSource(source) })
	for _, condition := range a.Status.Conditions {
		summary.Conditions = append(summary.Conditions, text.Join(": ", condition.Type, condition.Message))
	}
	summary.Conditions = few(summary.Conditions)
	if operation := a.Status.OperationState; operation != nil {
		summary.Operation = text.Join(": ", operation.Phase, operation.Message)
	}
	return summary
}

// AppEvent is something that an application's status records.
type AppEvent struct {
	// Type is deployment, condition, operation or sync_failure.
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Object  string `json:"object,omitempty"`
	Time    string `json:"time,omitempty"`
}

func getAppEvents(ctx context.Context, c call, in appInput) (infra.Answer[Listed[AppEvent]], error) {
	app, output, err := c.application(ctx, in)
	if err != nil {
		return failed(c, err, emptyList[AppEvent])
	}
	events := app.events()
	data := derived(c.runOf(output), newest(events), len(events), "newest")
	return infra.Answered(fmt.Sprintf("%s of application %s", text.Count(len(events), "event"), app.Metadata.Name), nil, data), nil
}

func (a application) events() []AppEvent {
	var events []AppEvent
	for _, past := range a.Status.History {
		events = append(events, AppEvent{Type: "deployment", Reason: "Deployed", Message: fmt.Sprintf("history id %d, revision %s", past.ID, past.revised), Time: past.DeployedAt})
	}
	for _, result := range a.Status.OperationState.failures() {
		events = append(events, AppEvent{
			Type: "sync_failure", Reason: cmp.Or(result.Status, result.HookPhase), Message: result.Message,
			Object: text.Join("/", result.Kind, result.Namespace, result.Name), Time: a.Status.OperationState.time(),
		})
	}
	if operation := a.Status.OperationState; operation != nil {
		events = append(events, AppEvent{Type: "operation", Reason: operation.Phase, Message: operation.Message, Time: operation.time()})
	}
	for _, condition := range a.Status.Conditions {
		events = append(events, AppEvent{Type: "condition", Reason: condition.Type, Message: condition.Message, Time: condition.LastTransitionTime})
	}
	// The times are all UTC and of one length. What has none holds now, so it sorts last.
	text.Sort(events, func(a, b AppEvent) int { return strings.Compare(cmp.Or(a.Time, "now"), cmp.Or(b.Time, "now")) })
	return events
}

// AppResource is a resource that an application manages.
type AppResource struct {
	Kind            string `json:"kind"`
	Name            string `json:"name"`
	Namespace       string `json:"namespace,omitempty"`
	SyncStatus      string `json:"sync_status,omitempty"`
	HealthStatus    string `json:"health_status,omitempty"`
	HealthMessage   string `json:"health_message,omitempty"`
	RequiresPruning bool   `json:"requires_pruning,omitempty"`
	// SyncError is why the last operation failed on it.
	SyncError string `json:"sync_error,omitempty"`
}

// troubled allows for a hook, which has no sync status, and for the kinds that have no health.
func (r AppResource) troubled() bool {
	return cmp.Or(r.SyncStatus, "Synced") != "Synced" || cmp.Or(r.HealthStatus, "Healthy") != "Healthy" || r.SyncError != ""
}

func getAppResources(ctx context.Context, c call, in appInput) (infra.Answer[Listed[AppResource]], error) {
	app, output, err := c.application(ctx, in)
	if err != nil {
		return failed(c, err, emptyList[AppResource])
	}
	syncErrors := map[resourceID]string{}
	for _, result := range app.Status.OperationState.failures() {
		syncErrors[result.resourceID] = result.Message
	}
	var resources []AppResource
	for _, r := range app.Status.Resources {
		resources = append(resources, AppResource{
			Kind: r.Kind, Name: r.Name, Namespace: r.Namespace, SyncStatus: r.Status, HealthStatus: r.Health.Status,
			HealthMessage: r.Health.Message, RequiresPruning: r.RequiresPruning, SyncError: syncErrors[r.resourceID],
		})
	}
	troubled := toFront(resources, AppResource.troubled)
	data := derived(c.runOf(output), resources[:fitting(resources)], len(resources), "first")
	result := fmt.Sprintf("%s of application %s, %d out of sync or not healthy", text.Count(len(resources), "resource"), app.Metadata.Name, troubled)
	return infra.Answered(result, nil, data), nil
}

// derived is a list that was made from an application. Its stdout is empty, since argocd_get_app shows that.
func derived[T any](run Run, kept []T, total int, which string) Listed[T] {
	data := Listed[T]{Run: run, ItemCount: total, Items: append([]T{}, kept...)}
	if len(kept) < total {
		data.leftOut("items holds the %s %d of %d", which, len(kept), total)
	}
	return data
}

// application is what argocd app get prints, as far as the tools read it.
type application struct {
	Metadata struct{ Name string }
	Spec     struct {
		Project     string
		Source      *applicationSource
		Sources     []applicationSource
		Destination Destination
		SyncPolicy  struct{ Automated *struct{ Enabled *bool } }
	}
	Status struct {
		Sync struct {
			Status string
			revised
		}
		Health     health
		Conditions []struct{ Type, Message, LastTransitionTime string }
		Resources  []struct {
			resourceID
			Status          string
			Health          health
			RequiresPruning bool
		}
		OperationState *operation
		History        []struct {
			ID         int
			DeployedAt string
			revised
		}
	}
}

type applicationSource struct{ RepoURL, Path, Chart, TargetRevision string }

type health struct{ Status, Message string }

type resourceID struct{ Group, Kind, Namespace, Name string }

// revised has one revision, or one for each of several sources.
type revised struct {
	Revision  string
	Revisions []string
}

func (r revised) String() string { return cmp.Or(r.Revision, text.Join(", ", r.Revisions...)) }

type operation struct {
	Phase, Message, StartedAt, FinishedAt string
	SyncResult                            struct{ Resources []syncResult }
}

func (o operation) time() string { return cmp.Or(o.FinishedAt, o.StartedAt) }

type syncResult struct {
	resourceID
	Status, Message, HookPhase string
}

// failures returns the resources and hooks that failed, if there was an operation.
func (o *operation) failures() []syncResult {
	if o == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.SyncResult.Resources), func(r syncResult) bool {
		return r.Status != "SyncFailed" && r.HookPhase != "Failed" && r.HookPhase != "Error"
	})
}
