package e2e

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/providers/folder"
	"github.com/hlx/hlx/providers/folder/disk"
)

const (
	folderError  = "src/cart.c:31:5: error: 'total' undeclared"
	folderSecret = "hunter2Hunter2x9"
	folderLog    = "cc -c src/cart.c\r\nDB_PASSWORD=" + folderSecret + "\r\n" + folderError + "\r\nmake: *** [cart.o] Error 1\r\n"
	folderReport = `<?xml version="1.0" encoding="UTF-16"?><testsuite name="cart"><testcase classname="Cart" name="addsTax">` +
		`<failure message="expected 12 € but was 10 €"/></testcase><testcase classname="Cart" name="isEmpty"/></testsuite>`
)

func writeFolder(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFolderIsTriagedFrozenAndReplayed(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	report, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(folderReport)
	if err != nil {
		t.Fatal(err)
	}
	writeFolder(t, m.Path("nightly"), map[string]string{"build.log": folderLog, "out/results.txt": report, "core": "\x7fELF\x00\x00\x01\x00"})
	m.Run("triage", "nightly").Exits(0).Says(folderError, "addsTax", "not known")
	m.Run("collect", "folder", "nightly", "--branch", "release", "--result", "Failure", "--export", "frozen").Exits(0)
	if err := os.RemoveAll(m.Path("nightly")); err != nil {
		t.Fatal(err)
	}

	replaying := hlxtest.Replaying(t, m.Path("frozen"))
	replaying.Run("snapshot", "info", m.Path("frozen")).Exits(0).Says("Run: folder/nightly")
	client := replaying.Connect(nil, "--toolsets", "ci")
	for _, c := range []struct {
		tool string
		args hlxtest.Args
		want string
	}{
		{"triage_pipeline_failure", hlxtest.Args{}, "undeclared"},
		{"ci_runs", hlxtest.Args{}, "release"},
		{"ci_jobs", hlxtest.Args{}, "build.log"},
		{"ci_log", hlxtest.Args{"job": "build.log"}, "DB_PASSWORD="},
		{"hlx_search", hlxtest.Args{"pattern": "12 €"}, "out/results.txt"},
		{"ci_tests", hlxtest.Args{}, "expected 12 €"},
	} {
		if text := client.Text(c.tool, c.args); !strings.Contains(text, c.want) || strings.Contains(text, folderSecret) {
			t.Errorf("%s lacks %q, or has the password:\n%s", c.tool, c.want, text)
		}
	}
}

func zipOfLogs(t *testing.T, files map[string]string) string {
	t.Helper()
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for name, text := range files {
		member, err := writer.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		if _, err = member.Write([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestFolderFromGitHubHasEachLineOnce(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	const setUp, compile = "2026-03-02T09:00:01.1234567Z Setting up\n", "2026-03-02T09:00:02.1234567Z " + folderError + "\n"
	writeFolder(t, m.Dir, map[string]string{"logs.zip": zipOfLogs(t, map[string]string{
		"0_build.txt": "\ufeff" + setUp + compile, "build/2_Set up job.txt": "\ufeff" + setUp, "build/10_Run make.txt": "\ufeff" + compile,
		"1_lint.txt": "short\n", "lint/1_Vet.txt": "src/tax.c:2:1: error: 'rate' redefined\n",
	})})
	m.Run("triage", "logs.zip").Exits(0).Says("In 1 place: 0_build.txt", "In 1 place: lint/1_Vet.txt")
	m.Run("run", "jobs", "logs.zip", "--job", "0_build.txt", "--json").Exits(0).JSON().
		Has(hlxtest.Want{"total": 3, "jobs.1.name": "Set up job", "jobs.2.name": "Run make"})
	m.Run("collect", "folder", "logs.zip", "--export", "frozen").Exits(0)
	replaying := hlxtest.Replaying(t, m.Path("frozen"))
	replaying.Run("search", "undeclared", "--json").Exits(0).JSON().Has(hlxtest.Want{"totalMatches": 1})
	replaying.Run("run", "log", "--job", "Run make").Exits(0).Says(folderError)
}

func TestFolderDeclaresWhatItCannotRead(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Path("nightly"), map[string]string{"build.log": folderLog, "results.xml.gz": "\x1f\x8b\x08"})
	m.Run("run", "tests", "nightly").Exits(2).Says("results.xml.gz was not read")
	m.Run("collect", "folder", "nightly", "--export", "frozen").Exits(2).Says("results.xml.gz was not read")
	replaying := hlxtest.Replaying(t, m.Path("frozen"))
	replaying.Run("search", "undeclared").Exits(2).Says(folderError, "results.xml.gz was not read")
	replaying.Run("search", "undeclared", "--last", "7d").Says("is not known of them: 1")
	replaying.Run("search", "undeclared", "--branch", "main").Says("is not known of them: 1")
	replaying.Run("run", "log", "--pattern", "a\nb").Exits(1).Says("line break")
}

func TestFolderKeepsItsRunFileWhenZipped(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Dir, map[string]string{"nightly.zip": zipOfLogs(t, map[string]string{
		"nightly/run.json": `{"result": "failed"}`, "nightly/a.log": folderLog, "nightly/b.log": "built\n", "__MACOSX/nightly/._a.log": "\x00\x05\x00",
	})})
	m.Run("run", "jobs", "nightly.zip", "--json").Exits(0).JSON().Has(hlxtest.Want{"run.result": "failed", "total": 2})
	m.Run("run", "log", "nightly.zip").Exits(1).Says("give job")
}

func TestFolderMayBeAZipOrOneFile(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Dir, map[string]string{"logs_42.zip": zipOfLogs(t, map[string]string{"0_build.txt": folderLog}), "build.log": folderLog})
	m.Run("triage", "logs_42.zip").Exits(0).Says(folderError, "0_build.txt")
	m.Run("triage", "build.log").Exits(0).Says(folderError)

	writeFolder(t, m.Dir, map[string]string{"img src=x": folderLog})
	if answer := m.Run("triage", "img src=x", "--format", "markdown").Exits(0); strings.Contains(answer.Stdout, "<img") {
		t.Errorf("a file's name became HTML:\n%s", answer.Stdout)
	}
}

func TestFoldersAreOneSet(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Path("runs"), map[string]string{
		"monday/build.log": folderLog, "monday/run.json": "\ufeff{\"Result\": \" FAILED\", \"time\": \"2026-03-02\"}\r\n",
		"tuesday/build.log": "built\n", "tuesday/run.json": `{"result": "success", "time": "2026-03-03T09:00:00Z"}`,
	})
	m.Run("collect", "folders", "runs", "--export", "frozen").Exits(0)
	replaying := hlxtest.Replaying(t, m.Path("frozen"))
	replaying.Run("run", "list").Exits(0).Says("monday", "tuesday")
	replaying.Run("triage", "monday").Exits(0).Says(folderError)
	replaying.Run("search", "undeclared").Exits(0).Says("monday")

	writeFolder(t, m.Path("runs"), map[string]string{"tuesday/run.json": `{"result": "green"}`})
	m.Run("triage", "runs/tuesday").Exits(1).Says("run.json", "give passed, failed or cancelled")
}

func TestFolderReadsNothingOutside(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Dir, map[string]string{"root/run/build.log": folderLog, "private/notes.log": "error: kept private\n"})
	if err := os.Symlink(m.Path("private", "notes.log"), m.Path("root", "run", "link.log")); err != nil {
		t.Fatal(err)
	}
	if answer := m.Run("triage", "root/run").Exits(0); strings.Contains(answer.Stdout, "kept private") {
		t.Errorf("a link was followed out of the folder:\n%s", answer.Stdout)
	}

	ask := func(server, run string) hlxtest.Result {
		return m.Run("call", "--server", server, "triage_pipeline_failure", "--arg", "run="+run)
	}
	ask(m.Serve(), m.Path("root", "run")).Exits(1).Says(folder.RootVariable)
	rooted := m.With(folder.RootVariable + "=" + m.Path("root")).Serve()
	ask(rooted, "run").Exits(0).Says("undeclared")
	ask(rooted, m.Path("private")).Exits(1).Says(folder.RootVariable)
	ask(rooted, "../private").Exits(1).Says(folder.RootVariable)
}

func TestFolderPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	var archive strings.Builder
	writer := zip.NewWriter(&archive)
	for i := range disk.MaxFiles + 1 {
		if _, err := writer.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i, ".log")}); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	writeFolder(t, m.Dir, map[string]string{"many.zip": archive.String()})
	m.Run("triage", "many.zip").Exits(1).Says("limit of 10000 files")
}

func TestFolderWithoutAPageGoesByItsName(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Path("runs", "nightly"), map[string]string{"build.log": folderLog})
	m.Run("triage", "runs/nightly", "--json").Exits(0).JSON().Has(hlxtest.Want{"run.name": "nightly", "run.url": nil})
	m.Run("run", "jobs", "runs/nightly").Exits(0).Says("nightly: ")
	if out := m.Run("run", "jobs", "runs/nightly").Stdout; strings.Contains(out, "nightly nightly") {
		t.Errorf("the heading repeats the name: %s", out)
	}
	m.Run("collect", "folders", "runs").Exits(0).Says("Runs: 1 collected of 1")
}

func TestNameThatNoProviderKnowsGetsTheFormsOfAll(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	for _, name := range []string{"nightly", "http://127.0.0.1:1/job/web/7"} {
		m.Run("triage", name).Exits(1).Says("names no run that hlx knows", "the path of a folder", "GITHUB_API_URL", "HLX_AZDO_URL")
	}
}

func TestAllowlistAdmitsTheFoldersWithinTheRoot(t *testing.T) {
	t.Parallel()
	m := hlxtest.NewMachine(t)
	writeFolder(t, m.Dir, map[string]string{"config.yaml": "allowedRepos: [acme/web]", "in/a/build.log": folderLog, "out/build.log": folderLog})
	m = m.With("HLX_CONFIG=" + m.Path("config.yaml"))
	m.Run("triage", "in/a").Exits(1).Says("sets HLX_FOLDER_ROOT")
	m = m.With("HLX_FOLDER_ROOT=" + m.Path("in"))
	m.Run("triage", m.Path("in", "a")).Exits(0).Says("undeclared")
	m.Run("triage", m.Path("out")).Exits(1).Says("within HLX_FOLDER_ROOT")
}
