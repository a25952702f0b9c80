// Package hlxtest runs the real binary against a simulator, for tests and benchmarks.
package hlxtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
)

var binaryDir string

// Main runs a package's tests and then removes the binary that they shared. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "hlx-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// build gives the binary the race detector only if HLX_TEST_RACE is set, since that makes it ten times slower.
var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "hlx")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	race := fmt.Sprintf("-race=%t", os.Getenv("HLX_TEST_RACE") != "")
	const linking = "-ldflags=-s -w -funcalign=16"
	command := exec.Command("go", "build", "-buildvcs=false", "-tags=urfave_cli_no_docs", linking, race, "-o", path, "./cmd/hlx")
	command.Dir = testenv.Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// Binary returns the path of hlx, building it on first use.
func Binary(t testing.TB) string {
	t.Helper()
	if binaryDir == "" {
		t.Fatal("call hlxtest.Main from TestMain")
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}
