// Package testenv gives tests their surroundings.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns a path in the folder of third-party recordings and logs, which lies beside the checkout or at
// HLX_TEST_DATA. That data is not ours to ship, so without it the test is skipped, or fails if HLX_TEST_STRICT is set.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	base := os.Getenv("HLX_TEST_DATA")
	if base == "" {
		base = filepath.Join(Root(), "..", "shared")
	}
	path := filepath.Join(base, filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		lacks(t, "third-party test data "+rel+" is absent; set HLX_TEST_DATA to the folder that holds it")
	}
	return path
}

// packages says where each program that a test can need comes from.
var packages = map[string]string{
	"docker-registry": "Debian's docker-registry", "helm": "conda-forge's kubernetes-helm", "kubectl": "conda-forge's kubernetes-client",
	"tofu": "conda-forge's opentofu", "etcd": "conda-forge's etcd", "kube-apiserver": "conda-forge's kubernetes-server",
	"gitea": "conda-forge's gitea", "chromium": "Debian's chromium",
}

// servers take seconds to start, so the tests that need them are left out of the quick run.
var servers = []string{"chromium", "docker-registry", "etcd", "kube-apiserver", "gitea"}

// Program returns where a program is. Without it the test is skipped, or fails if HLX_TEST_STRICT is set.
func Program(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() && slices.Contains(servers, name) {
		t.Skip("it starts " + name + ", which make test FULL=1 allows")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		lacks(t, name+" is not installed; it is in "+packages[name])
	}
	return path
}

// lacks skips a test, or fails it where nothing may be missing.
func lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("HLX_TEST_STRICT") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}
