package testgitea

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody runs Gitea in root's place, since it refuses to run as root.
const nobody = 65534

func isRoot() bool { return os.Geteuid() == 0 }

func confine(process *exec.Cmd) {
	if isRoot() {
		process.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

// handOver gives files to the user who will run Gitea.
func handOver(paths ...string) error {
	for _, path := range paths {
		if !isRoot() {
			break
		}
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

// reachable copies the program into dir for that user, since root may have installed it in a private folder.
func reachable(program, dir string) (string, error) {
	if !isRoot() {
		return program, nil
	}
	from, err := os.Open(program)
	if err != nil {
		return "", err
	}
	defer from.Close()
	// A process that another test forks meanwhile would hold the copy open for writing, and so keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	to, err := os.OpenFile(filepath.Join(dir, "gitea"), os.O_CREATE|os.O_WRONLY, 0o755) //nolint:gosec // it is a program
	if err != nil {
		return "", err
	}
	defer to.Close()
	_, err = io.Copy(to, from)
	return to.Name(), err
}
