//go:build unix

package snapshot

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/manifest"
)

// A limit on the size of files stands in for a full disk. It binds the whole process, so the test runs in a child.
func TestAFullDiskLeavesNothingHalfWritten(t *testing.T) {
	t.Parallel()
	const inChild = "HLX_TEST_FULL_DISK"
	if os.Getenv(inChild) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	withNoise := func(size int) testenv.Source {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		return testenv.Source{"p/noise": {Data: data}}
	}
	const room = 100_000
	bundle := export(t, "s.zip", withNoise(2*room))
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, new(limit)) //nolint:errcheck // the process is about to end
	limit.Cur = room
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	for file, c := range map[string]struct {
		evidence testenv.Source
		attempts int
	}{PackName: {withNoise(2 * room), 0}, IndexName: {sample(2000), 0}, ManifestName: {sample(0), 2000}, "snapshot.zip": {withNoise(room - 100), 0}} {
		dir := t.TempDir()
		err := Write(t.Context(), filepath.Join(dir, "s.zip"), c.evidence, &manifest.Manifest{Attempts: make([]manifest.Attempt, c.attempts)})
		if err == nil || !strings.Contains(err.Error(), file) || !strings.Contains(err.Error(), "free some space") || names(dir) != nil {
			t.Errorf("no room for %s gave %v, and the files %v", file, err, names(dir))
		}
	}
	dir := t.TempDir()
	if _, err := Open(bundle, Options{BundleDir: dir}); err == nil || !strings.Contains(err.Error(), "free some space") || names(dir) != nil {
		t.Errorf("no room to unpack gave %v, and the files %v", err, names(dir))
	}
}

func TestAPipeIsRefusedRatherThanWaitedFor(t *testing.T) {
	t.Parallel()
	dir := export(t, "s", sample(0))
	pipe := filepath.Join(dir, PackName)
	check(t, os.Remove(pipe))
	check(t, syscall.Mkfifo(pipe, 0o600))
	refused(t, dir, CodeDamaged, "not a plain file")
	refused(t, pipe, CodeNotASnapshot, "give the folder")
}
