package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/helix/helixtools"
)

func helixAliases() []alias {
	const item = "<jobId> [workItem]"
	search := map[string]string{"contextLines": "context"}
	return []alias{
		{
			path: "status", usage: "summarise a Helix job and list its work items", tool: "helix_status", args: "<jobId> [filter]",
			shape: statusJSON{}, run: printer[helixtools.StatusOutput]{printStatus, newStatusJSON, statusVerdict}.run,
		},
		{
			path: "batch-status", usage: "count the outcomes of up to 50 Helix jobs", tool: "helix_batch_status", args: "<jobIds>...",
			run: printer[helixtools.BatchStatusOutput]{text: printBatch, verdict: batchVerdict}.run,
		},
		{
			path: "work-item", usage: "show a work item and its files", tool: "helix_work_item", args: item,
			shape: workItemJSON{}, run: printer[helixtools.WorkItemOutput]{printWorkItem, newWorkItemJSON, workItemVerdict}.run,
		},
		{
			path: "logs", usage: "save a work item's whole console in the temp folder, and print the path", tool: "helix_logs", args: item,
			omitted: []string{"tail"}, run: bound(saveConsole),
		},
		{
			path: "files", usage: "list a work item's uploads", tool: "helix_files", args: item,
			shape: filesJSON{}, run: printer[helixtools.FilesOutput]{text: printFiles, json: newFilesJSON}.run,
		},
		{
			path: "find-files", usage: "find the work items of a job that uploaded a file", tool: "helix_find_files", args: "<jobId>",
			run: printer[helixtools.FindFilesOutput]{text: printFoundFiles, verdict: foundFilesVerdict}.run,
		},
		{
			path: "download", usage: "save a work item's uploads, or one URL, in the temp folder, and print the paths",
			tool: "helix_download", args: "[jobId] [workItem]", shape: []string{}, run: downloadHelixFiles,
		},
		{
			path: "search-log", usage: "search a work item's console", tool: "helix_search", args: item + " <pattern>",
			renamed: search, run: bound(searchHelix),
		},
		{
			path: "search-file", usage: "search a text file that a work item uploaded", tool: "helix_search", args: item + " <fileName> <pattern>",
			renamed: search, run: bound(searchHelix),
		},
		{
			path: "parse-uploaded-trx", otherName: "test-results", usage: "read the test reports that a work item uploaded",
			details: "Also spelled hlx test-results.", tool: "helix_parse_uploaded_trx", args: item,
			run: printer[helixtools.ParseResultsOutput]{text: printTestReports, verdict: testReportsVerdict}.run,
		},
		{
			path: "ci-guide", usage: "explain a .NET repository's CI", tool: "helix_ci_guide", args: "[repo]",
			run: printer[tools.Text]{text: func(s screen, page tools.Text) { _, _ = io.WriteString(s.w, string(page)) }}.run,
		},
	}
}

func saveConsole(v invocation, in helixtools.LogsInput) error {
	path, err := helixtools.SaveConsole(v.ctx(), v.env, in.ItemParams)
	if err != nil {
		return err
	}
	return printer[string]{text: printPath}.print(v.Context, path)
}

func downloadHelixFiles(v invocation) error {
	var out helixtools.DownloadOutput
	var err error
	switch address := strings.TrimSpace(v.String("url")); {
	case address != "":
		out.DownloadedFiles = make([]string, 1)
		out.DownloadedFiles[0], err = helixtools.SaveLink(v.ctx(), v.env, address)
	case v.NArg() == 0:
		err = errors.New("hlx download needs <jobId> <workItem>, or --url")
	default:
		out, err = answer[helixtools.DownloadOutput](v)
	}
	if errors.Is(err, helixtools.ErrNoMatch) {
		v.notes().note(err.Error())
	} else if err != nil {
		return err
	}
	return printer[[]string]{
		text: func(s screen, paths []string) {
			for _, path := range paths {
				printPath(s, path)
			}
		},
		verdict: func(notes screen, _ []string) error { return notes.gaps(out.Gaps) },
	}.print(v.Context, append([]string{}, out.DownloadedFiles...))
}

func searchHelix(v invocation, in helixtools.SearchInput) error {
	err := printer[helixtools.SearchOutput]{
		text:    func(s screen, out helixtools.SearchOutput) { printHelixMatches(s, out, in.ContextLines) },
		verdict: helixSearchVerdict,
	}.run(v)
	// A script that asked for JSON must not take silence for no matches.
	if errors.Is(err, helixtools.ErrBinary) && !v.Bool("json") {
		v.notes().note(err.Error())
		return nil
	}
	return err
}
