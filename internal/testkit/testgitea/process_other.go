//go:build !linux

package testgitea

import "os/exec"

// Elsewhere than on Linux, Gitea runs as the tester.

func confine(*exec.Cmd) {}

func handOver(...string) error { return nil }

func reachable(program, _ string) (string, error) { return program, nil }
