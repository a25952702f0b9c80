package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hlx/hlx/internal/testkit/hlxtest"
	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
)

// demoServer returns the server in the client configuration that ends the demo's output.
func demoServer(t *testing.T, run hlxtest.Result) hlxtest.Document {
	t.Helper()
	run.Exits(0).Says("CS0103", simci.FailedTest, "not_in_snapshot", "--log-scope all")
	_, config, _ := strings.Cut(run.Stdout, "\n{")
	return hlxtest.Parse(t, "{"+config)
}

func TestDemoLeavesASnapshotThatItsConfigurationServes(t *testing.T) {
	t.Parallel()
	// The user's own settings must not reach the demo.
	sim, machine := hlxtest.Simulate(t, simci.Options{Token: toolsToken})
	config := demoServer(t, machine.With("HLX_EVAL_SNAPSHOT=absent", "HLX_TOOLSETS=azdo", "HLX_DISABLE_FILE_SEARCH=true").
		Run("demo").Says("Fix: 2 failures are new here.", "new: It passed in #"))
	config.Has(hlxtest.Want{"mcpServers.hlx.args": "[mcp]"})
	hlxtest.Replaying(t, config.Text("mcpServers.hlx.env.HLX_EVAL_SNAPSHOT")).Connect(nil).
		JSON("azdo_build", hlxtest.Args{"buildId": simci.DefaultBuildID}).Has(hlxtest.Want{"Result": "failed"})
	if _, err := os.Stat(machine.CacheDir); err == nil || len(sim.Requests()) > 0 {
		t.Errorf("the demo used the user's cache (%t) or servers: %v", err == nil, sim.Requests())
	}

	demoServer(t, machine.Run("demo", "--export", "kept.zip"))
	machine.Run("snapshot", "validate", "kept.zip").Exits(0)
	machine.Run("demo", "--export", "kept.zip").Exits(1).Says("kept.zip", "exists")
}

func TestDemoRunsFromAReleaseArchive(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("make"); err != nil || testing.Short() || runtime.GOOS == "windows" {
		t.Skip("builds a release with make")
	}
	const version = "0.0.0-test"
	dist := t.TempDir()
	name := strings.Join([]string{"hlx", version, runtime.GOOS, runtime.GOARCH}, "-")
	archive, machine := filepath.Join(dist, name+".tar.gz"), hlxtest.NewMachine(t)
	for _, command := range []*exec.Cmd{
		exec.Command("make", "-C", testenv.Root(), "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH),
		exec.Command("tar", "-xzf", archive, "-C", machine.Dir),
	} {
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", command, err, output)
		}
	}
	released := func(arg string) hlxtest.Result {
		command := machine.With("PATH=").Command(arg)
		command.Path = machine.Path(name, "hlx")
		return machine.Start(command)()
	}
	demoServer(t, released("demo")).Has(hlxtest.Want{"mcpServers.hlx.command": hlxtest.Containing(name)})
	released("--version").Exits(0).Says(version)
}
