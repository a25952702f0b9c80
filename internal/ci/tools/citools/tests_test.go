package citools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/all"
	"github.com/hlx/hlx/providers/azdo"
)

func TestTestsOfARetriedJobCountOnce(t *testing.T) {
	build, source := azdo.BuildRef{Project: azdo.DefaultProject(), ID: 42}, testenv.Source{}
	run := func(id int, job string, attempt, passed int) string {
		return fmt.Sprintf(`{"id":%d,"name":"unit","totalTests":3,"passedTests":%d,`+
			`"pipelineReference":{"jobReference":{"jobName":%q,"attempt":%d}}}`, id, passed, job, attempt)
	}
	source.Put(azdo.ClassBuild.Of(build.IDs()), `{"id":42,"status":"completed","result":"succeeded"}`)
	source.Put(azdo.ClassArtifacts.Of(build.IDs()), `{"value":[]}`)
	source.Put(azdo.ClassTestRuns.Of(build.IDs()), `{"value":[`+run(1, "linux", 1, 2)+","+run(2, "mac", 1, 3)+","+run(3, "linux", 2, 3)+"]}")
	source.Put(build.TestResultsRef(1, azdo.FailureOutcomes()), `{"value":[{"id":1,"outcome":"Failed"}]}`)
	source.Put(build.TestResultsRef(2, azdo.FailureOutcomes()), `{"value":[]}`)
	source.Put(build.TestResultsRef(3, azdo.FailureOutcomes()), `{"value":[]}`)

	env := &tools.Env{Source: source, Catalog: source, Providers: all.At(all.Sites{})}
	out, err := Tests(t.Context(), env, TestsInput{RunParam: RunParam{Run: "42"}})
	if err != nil || out.Counts != (Counts{Passed: 6}) || !strings.Contains(out.Note, "1 suite") {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestOnlyTheLastUploadOfANameStands(t *testing.T) {
	suites := providers.SuitesOf([]providers.Archive{{Name: "junit"}, {Name: "trx"}, {Name: "junit"}})
	if !suites[0].Superseded || suites[1].Superseded || suites[2].Superseded {
		t.Errorf("got %+v", suites)
	}
}
