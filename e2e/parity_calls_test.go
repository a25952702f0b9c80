package e2e

import (
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/app/toolsets"
	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/tools"
)

// parityGenerator draws the arguments that name a tool's evidence. Its other parameters are drawn from their schema.
type parityGenerator func(parityDraw) hlxtest.Args

// parityGenerators needs an entry for each tool, unless parityElsewhere has one.
var parityGenerators = map[string]parityGenerator{
	"azdo_artifacts":       func(d parityDraw) hlxtest.Args { return d.ofBuild("pattern", d.artifactPattern()) },
	"azdo_auth_status":     parityNothing,
	"azdo_build":           func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"azdo_build_analysis":  func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"azdo_changes":         func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"azdo_helix_jobs":      func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"azdo_log":             func(d parityDraw) hlxtest.Args { return d.ofBuild("logId", d.logID()) },
	"azdo_search_log":      func(d parityDraw) hlxtest.Args { return d.ofBuild("logId", d.maybe(d.logID()), "pattern", d.text()) },
	"azdo_search_timeline": func(d parityDraw) hlxtest.Args { return d.ofBuild("pattern", d.text(), "timelineId", d.attempt()) },
	"azdo_test_runs":       func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"azdo_test_results": func(d parityDraw) hlxtest.Args {
		return d.ofBuild("runId", d.runID(), "outcomes", d.one(nil, nil, "Passed", "failed, Timeout", "NotExecuted,Failed", "Green"))
	},
	"azdo_test_attachments": parityDraw.attachments,
	"azdo_timeline": func(d parityDraw) hlxtest.Args {
		record := parityPick(d, d.build.Timeline.Records)
		return d.ofBuild("timelineId", d.attempt(), "recordId", d.seldom(record.ID), "parentId", d.seldom(record.ParentID), "name", d.seldom(d.one("*helix*", "Build", "?inux*")))
	},
	"azdo_evidence_plan": func(d parityDraw) hlxtest.Args {
		return d.ofBuild("artifactPattern", d.artifactPattern(), "artifactJobPrefix", d.maybe("Logs_Build_"), "jobResults", d.seldom(d.one("succeeded", "failed,none", "lost")))
	},
	"azdo_download_artifacts": func(d parityDraw) hlxtest.Args {
		artifact := parityPick(d, d.build.Artifacts)
		args := d.ofBuild(parityPick(d, [][]any{{"artifactName", artifact.Name}, {"artifactId", artifact.ID}, {"pattern", d.artifactPattern()}})...)
		return d.members(args, parityPick(d, artifact.Members).Path)
	},
	"azdo_download_test_attachments": func(d parityDraw) hlxtest.Args {
		if d.IntN(3) == 0 {
			return d.members(hlxtest.Args{"runId": d.run, "pattern": "*.zip"}, "raw/hits.bin")
		}
		return toolsWith(d.attachments(), "pattern", d.one("*", "*", "*.log", "absent", nil))
	},
	"helix_auth_status": parityNothing,
	"helix_batch_status": func(d parityDraw) hlxtest.Args {
		return hlxtest.Args{"jobIds": []any{d.jobID(), d.jobID(), d.job}[d.IntN(3):]}
	},
	"helix_ci_guide": func(d parityDraw) hlxtest.Args {
		return hlxtest.Args{"repo": d.one(nil, "runtime", "dotnet/SDK", "other")}
	},
	"helix_download": func(d parityDraw) hlxtest.Args {
		return d.ofItem("pattern", d.fileName(), "url", d.seldom("https://helix.dot.net/api/2019-06-17/jobs/"+d.job+"/workitems/"+simci.FailedItem+
			parityPick(d, []string{"/console", "/files/testResults.xml", "/files/msbuild.binlog", "/files/absent"})))
	},
	"helix_files": func(d parityDraw) hlxtest.Args { return d.ofItem() },
	"helix_find_files": func(d parityDraw) hlxtest.Args {
		return hlxtest.Args{"jobId": d.jobID(), "workItem": d.maybe(simci.FailedItem), "pattern": d.fileName()}
	},
	"helix_logs":               func(d parityDraw) hlxtest.Args { return d.ofItem() },
	"helix_parse_uploaded_trx": func(d parityDraw) hlxtest.Args { return d.ofItem("fileName", d.fileName()) },
	"helix_search":             func(d parityDraw) hlxtest.Args { return d.ofItem("fileName", d.fileName(), "pattern", d.text()) },
	"helix_status":             func(d parityDraw) hlxtest.Args { return hlxtest.Args{"jobId": d.jobID()} },
	"helix_work_item":          func(d parityDraw) hlxtest.Args { return d.ofItem() },
	"hlx_read_evidence": func(d parityDraw) hlxtest.Args {
		return hlxtest.Args{"evidenceId": d.one(d.evidenceID, d.evidenceID, d.evidenceID, strings.Repeat("0", 64))}
	},
	"hlx_snapshot_info":       parityNothing,
	"triage_pipeline_failure": func(d parityDraw) hlxtest.Args { return d.ofBuild() },
	"extract_failure_signal": func(d parityDraw) hlxtest.Args {
		return parityPick(d, []hlxtest.Args{d.ofBuild("logId", d.logID()), d.ofItem("fileName", d.fileName()), {"text": simci.CompilerError}})
	},
}

// parityElsewhere names the tools whose live and replayed answers other tests compare.
var parityElsewhere = map[string]string{
	"ci_compare":                 compareParityNote,
	"ci_flaky":                   healthParityNote,
	"ci_health":                  healthParityNote,
	"ci_runs":                    runToolsParityNote,
	"ci_jobs":                    runToolsParityNote,
	"ci_log":                     runToolsParityNote,
	"ci_tests":                   runToolsParityNote,
	"failing_jobs":               githubParityNote,
	"fetch_pipeline_run":         githubParityNote,
	"get_job_log":                githubParityNote,
	"job_log_tail":               githubParityNote,
	"mixed_outcome_workflows":    githubParityNote,
	"recent_runs":                githubParityNote,
	"search_run_logs":            githubParityNote,
	"azdo_builds":                "its evidence is a build set, which a single build's snapshot lacks",
	"find_similar_past_failures": "live history holds only what has been triaged so far",
	"hlx_search":                 "live it searches only what has been fetched so far",
	"record_triage_note":         "it changes later answers",
}

func parityNothing(parityDraw) hlxtest.Args { return hlxtest.Args{} }

// parityEvidence gives a server the evidence file that calls read, and returns its id.
func parityEvidence(w toolsWorld, client hlxtest.Client) string {
	return client.JSON("azdo_timeline", w.ofBuild(hlxtest.Args{"delivery": "file"})).Text("delivery.evidenceId")
}

// parityCalls yields some seeded calls of every tool, in turns. client is used to prepare an evidence file.
func parityCalls(t *testing.T, w toolsWorld, client hlxtest.Client, each int) iter.Seq2[string, hlxtest.Args] {
	t.Helper()
	evidenceID := parityEvidence(w, client)
	return func(yield func(string, hlxtest.Args) bool) {
		for turn := range uint64(each) {
			for _, tool := range toolsets.CI() {
				generate := parityGenerators[tool.Name]
				if generate == nil {
					continue
				}
				// Each call has its own seed, so that a new tool changes no other's calls.
				d := parityDraw{rand.New(rand.NewPCG(turn, uint64(crc32.ChecksumIEEE([]byte(tool.Name))))), w, evidenceID}
				if !yield(tool.Name, d.complete(tool, generate(d))) {
					return
				}
			}
		}
	}
}

// parityDraw makes random choices among a world's evidence, and now and then outside it.
type parityDraw struct {
	*rand.Rand
	toolsWorld
	evidenceID string
}

func parityPick[T any](d parityDraw, choices []T) T { return choices[d.IntN(len(choices))] }

func (d parityDraw) one(choices ...any) any { return parityPick(d, choices) }
func (d parityDraw) maybe(value any) any    { return d.one(value, nil) }
func (d parityDraw) seldom(value any) any   { return d.one(value, nil, nil, nil, nil) }

// complete adds parameters that need no knowledge of the evidence, and sometimes spoils one.
func (d parityDraw) complete(tool tools.Tool, args hlxtest.Args) hlxtest.Args {
	maps.DeleteFunc(args, func(_ string, value any) bool { return value == nil })
	for _, param := range tool.Params() {
		// A replay transfers nothing, so it cannot pass a limit on transfers.
		if args[param.Name] != nil || strings.HasSuffix(param.Name, "Id") || param.Name == "maxTotalStreamBytes" || d.IntN(3+len(tool.Params())/3) > 0 {
			continue
		}
		switch {
		case param.Enum != nil:
			args[param.Name] = parityPick(d, param.Enum)
		case param.Type == tools.TypeBoolean:
			args[param.Name] = d.one(true, false, "true")
		case param.Type == tools.TypeInteger:
			args[param.Name] = d.one(0, 1, 2, "3", 7, 40, 900, 9000, 1<<40)
		}
	}
	if len(tool.Params()) > 0 && d.IntN(10) == 0 {
		args[parityPick(d, tool.Params()).Name+parityPick(d, []string{"", "", "s"})] = d.one(-1, "", "?", 1.5, []any{true}, hlxtest.Args{})
	}
	return args
}

func parityPairs(args hlxtest.Args, pairs []any) hlxtest.Args {
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	return args
}

func (d parityDraw) ofBuild(pairs ...any) hlxtest.Args {
	id, link := d.build.ID, d.build.URL()
	return parityPairs(hlxtest.Args{"buildIdOrUrl": d.one(id, id, id, id, fmt.Sprint(id), link, link, link+"&view=logs", strings.ToUpper(link), id+1)}, pairs)
}

func (d parityDraw) ofItem(pairs ...any) hlxtest.Args {
	job := parityPick(d, d.build.HelixJobs)
	item := d.one(parityPick(d, job.WorkItems).Name, job.WorkItems[len(job.WorkItems)-1].Name, job.WorkItems[len(job.WorkItems)-1].Name)
	if d.IntN(12) == 0 {
		item = "Absent.Tests"
	}
	return parityPairs(hlxtest.Args{"jobId": job.ID, "workItem": item}, pairs)
}

func (d parityDraw) jobID() any {
	id := parityPick(d, d.build.HelixJobs).ID
	return d.one(id, id, id, strings.ToUpper(id), "https://helix.dot.net/api/jobs/"+id+"/details", "00000000"+id[8:])
}

func (d parityDraw) logID() any {
	return d.one(d.compileLog, parityPick(d, slices.Sorted(maps.Keys(d.build.Logs))), 1+d.IntN(len(d.build.Logs)+10))
}

func (d parityDraw) runID() any {
	return d.one(d.run, d.run, parityPick(d, d.build.TestRuns).ID, parityPick(d, d.build.TestRuns).ID, 1)
}

func (d parityDraw) attachments() hlxtest.Args {
	result := simci.FirstResultID
	return parityPairs(hlxtest.Args{"runId": d.runID(), "org": d.seldom(d.build.URL())},
		parityPick(d, [][]any{{}, {"resultId", result}, {"resultId", result + d.IntN(14)}, {"resultId", result + 3, "subResultId", 1 + d.IntN(3)}}))
}

func (d parityDraw) members(args hlxtest.Args, path string) hlxtest.Args {
	return parityPairs(args, parityPick(d, [][]any{
		{}, {"memberPath", path}, {"memberPath", d.one(path, "absent.txt", "../up")}, {"memberPattern", d.one("**", "**/*.binlog", "*.txt")},
	}))
}

func (d parityDraw) attempt() any {
	return d.seldom(d.one(d.build.Earlier[0].ID, d.build.Earlier[0].ID, d.build.Timeline.ID, d.job))
}

func (d parityDraw) artifactPattern() any {
	return d.one(nil, "Logs_*", "linux", "manifests", "absent")
}
func (d parityDraw) fileName() any {
	return d.one(nil, nil, "*.xml", "*.trx", "*.binlog", "testResults.xml", "absent")
}

func (d parityDraw) text() any {
	return d.one("error", "FAIL", "exit", "Build", `CS\d+|Total: 2.`, "no such text", "[")
}
