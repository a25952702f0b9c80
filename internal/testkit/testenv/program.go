package testenv

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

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
