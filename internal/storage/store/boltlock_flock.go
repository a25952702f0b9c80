//go:build (linux && !android) || darwin

package store

import (
	"os"
	"syscall"
)

// unlockBolt gives up the lock that bbolt took when it opened a file, for which other processes would wait.
func unlockBolt(file *os.File) bool { return syscall.Flock(int(file.Fd()), syscall.LOCK_UN) == nil }

// relockBolt takes that lock again, unless another program has it.
func relockBolt(file *os.File, exclusive bool) bool {
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	return syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB) == nil
}
