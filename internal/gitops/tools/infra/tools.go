package infra

import (
	"context"
	"slices"

	"github.com/hlx/hlx/internal/tools"
)

// All returns the tools of the toolset infra.
func All(extract Extractor) []tools.Tool {
	return slices.Concat(fileTools(), objectTools(), diagnosisTools(extract))
}

func define[In, Data any](name string, handler func(context.Context, *tools.Env, In) (Answer[Data], error), description string) tools.Tool {
	return tools.Define(tools.Spec{Name: name, Description: description, Toolset: Toolset, Effects: tools.ReadsLocal}, handler)
}

func fileTools() []tools.Tool {
	return []tools.Tool{
		define("search_repo", Search, "Find the repository's files that best match some words or names, with the best lines of each. "+
			"Ranked, not exact. To list objects by kind or name, use find_k8s_objects."),
		define("read_file_slice", readSlice, "Read some lines of one file in the repository, with secrets masked. "+
			"Says where it stopped and how to go on."),
		define("find_related_files", findRelated, "List the files beside a file, then those elsewhere whose name contains its name, "+
			"such as other environments' values. Goes by paths, not content."),
		define("summarize_files", summarize, "Describe several files within one budget: size, type, Kubernetes objects, syntax errors, "+
			"and each file's start and end. For exact lines, use read_file_slice."),
		define("runtime_environment_info", describeEnvironment, "Say which repository is being read, how much of it is searchable, "+
			"and which cluster and infrastructure programs are installed."),
	}
}

func objectTools() []tools.Tool {
	return []tools.Tool{
		define(findName, find, "Find Kubernetes objects in the repository by kind, name or namespace, with those that its Helm charts and "+
			"kustomizations render. Gives each one's file and line, and a workload's images. To search text, use search_repo."),
		define(checkName, check, "Check the repository's Kubernetes objects against each other, with its Helm charts and kustomizations "+
			"rendered. Gives findings with file and line, errors first: an error is proved by the repository, and a warning may be made up "+
			"for elsewhere. Also explains an RBAC denial. For YAML that is not in the repository, use review_yaml."),
		define("review_yaml", review, "Check Kubernetes YAML that is given as text, such as a proposed change. Gives findings with their "+
			"lines; references are resolved in the text and then in the repository. For the repository's own files, use check_manifests."),
		define("render_helm", renderHelm, "Render a Helm chart of the repository, without its tests and with the values of Secrets masked. "+
			"Gives its objects or its text, or Helm's error with the file and line. To check what it renders, use check_manifests."),
		define(argoName, inspectArgo, "List the Argo CD Applications and ApplicationSets that the repository declares, with their sources, "+
			"destination, sync policy and faults; those with errors come first. For an application's live state, use argocd_get_app."),
		define(gatewayName, inspectGateway, "List the Gateway API routes and Gateways that the repository declares, with the faults in "+
			"their parents, listeners, hosts, backends and ReferenceGrants. For a route's live status, use kubectl_get_httproute."),
	}
}

func diagnosisTools(extract Extractor) []tools.Tool {
	record := define("record_issue", recordIssue, "Save a diagnosed deployment problem for query_history, and return its id. Every call "+
		"adds an issue. While a snapshot is replayed, issues last only until the server stops. For a CI failure use record_triage_note.")
	record.Effects, record.Accumulates = tools.WritesHistory, true
	return []tools.Tool{
		record,
		define("classify_problem", classifyProblem, "When a rollout fails, match an error, events or a description to eleven kinds of "+
			"Kubernetes and GitOps problem, the likeliest first. Known messages (signals) outrank confidence, which counts keywords alone."),
		define("get_playbook", getPlaybook, "List the calls that lead from a pattern of classify_problem to the file and line at fault. "+
			"Send each step's arguments, plus a value for each of its needs; skip one that is not available or lacks a value that is not "+
			"optional."),
		define("query_history", queryHistory, "Recall what record_issue saved for a pattern: the newest issues, the commonest causes, "+
			"and the order of tools that most often resolved it. For CI failures use find_similar_past_failures."),
		define("compress_logs", extract.compressLogs, "Reduce a pod, Tekton or Argo CD log to its errors and stack traces, always with "+
			"the last error, and suggest what to check. Secrets are masked. For a build's log or a test report use extract_failure_signal."),
		define("prepare_copilot_brief", prepareBrief, "Write a diagnosis as a short Markdown brief for a coding assistant. If it must be "+
			"cut, the problem, likely cause and request stay, and it says what was left out."),
	}
}
