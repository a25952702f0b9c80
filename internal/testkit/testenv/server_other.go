//go:build !linux

package testenv

import "os/exec"

// endWithParent does nothing here: a test that times out leaves its servers running.
func endWithParent(*exec.Cmd) {}
