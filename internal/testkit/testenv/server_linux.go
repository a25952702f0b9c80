package testenv

import (
	"cmp"
	"os/exec"
	"syscall"
)

// endWithParent covers a test that panics or times out, which runs no cleanup.
func endWithParent(process *exec.Cmd) {
	process.SysProcAttr = cmp.Or(process.SysProcAttr, &syscall.SysProcAttr{})
	process.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
