// Package evidence describes what is known of a deployment: a checkout's files, what its charts and kustomizations render
// to, and what cluster and infrastructure programs print. It does no I/O of its own.
package evidence

import "github.com/hlx/hlx/providers"

// Provider is the first segment of every key here.
const Provider = "gitops"

// The resources of a checkout. None is cached, so that an edit is seen by the next call.
var (
	// ClassTree is a Tree.
	ClassTree = class("tree", "list_files")
	// ClassFile is a file's text in UTF-8, with its secrets masked and its lines where they were.
	ClassFile = class("files/{path}", "read_file")
	// ClassPrograms is a Programs.
	ClassPrograms = class("programs", "find_programs")
	// ClassChart and ClassKustomization are the Output of a rendering. A chart's query is that of its Render.
	ClassChart         = class("helm/{path}/{query}", "render_chart")
	ClassKustomization = class("kustomize/{path}", "render_kustomization")
)

// The resources of a cluster. Each is an Output.
var (
	// ClassContext holds the name and namespace of kubectl's current context, and nothing else of its config.
	ClassContext    = class("kubectl/context", "get_context")
	ClassNamespaces = class("kubectl/namespaces", "list_namespaces")
	// ClassObjects is every object of one of ObjectTypes in a namespace. Names and selectors are applied to it later.
	ClassObjects        = class("kubectl/get/{objectType}/{namespace}", "list_objects")
	ClassPodDescription = class("kubectl/describe/{namespace}/{name}", "describe_pod")
	ClassLog            = class("kubectl/logs/{namespace}/{name}/{container}", "get_pod_log")
	ClassPreviousLog    = class("kubectl/previouslogs/{namespace}/{name}/{container}", "get_previous_pod_log")
	ClassApplication    = class("argocd/apps/{name}", "get_application")
)

// The resources of the other programs. Each is an Output.
var (
	// ClassInfrastructure is one action of tofu or terraform in a folder. Its query holds the action's options.
	ClassInfrastructure = class("infrastructure/{program}/{action}/{path}/{query}", "run_infrastructure")
	// ClassGraph is one action of graphify. Its query holds the question.
	ClassGraph = class("graphify/{action}/{query}", "query_graph")
)

// ObjectTypes lists what ClassObjects can hold. Secrets and ConfigMaps are never asked for.
func ObjectTypes() []string {
	return []string{"pods", "events", "services", "endpoints", "ingresses", "gateways", "httproutes"}
}

// Classes lists every resource.
func Classes() []*providers.Class {
	return []*providers.Class{
		ClassTree, ClassFile, ClassPrograms, ClassChart, ClassKustomization, ClassContext, ClassNamespaces, ClassObjects,
		ClassPodDescription, ClassLog, ClassPreviousLog, ClassApplication, ClassInfrastructure, ClassGraph,
	}
}

func class(pattern, operation string) *providers.Class {
	return &providers.Class{Pattern: Provider + "/" + pattern, Operation: operation}
}
