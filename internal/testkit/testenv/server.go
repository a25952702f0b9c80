package testenv

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// patience is for a machine that is busy with other tests.
const patience = 3 * time.Minute

// Serve starts a server that ends with the test, and waits until it is ready. If it exits first, the error has the end of its log.
func Serve(t testing.TB, process *exec.Cmd, ready func() bool) error {
	t.Helper()
	var log bytes.Buffer
	process.Stdout, process.Stderr, process.WaitDelay = &log, &log, time.Second
	endWithParent(process)
	if err := process.Start(); err != nil {
		return err
	}
	running, exit := context.WithCancel(context.Background())
	go func() {
		_ = process.Wait() // It ends by being killed.
		exit()
	}()
	t.Cleanup(func() {
		_ = process.Process.Kill() // It may have ended.
		<-running.Done()
	})
	Eventually(t, process.Path+" to be ready", func() bool { return running.Err() != nil || ready() })
	if running.Err() != nil {
		return fmt.Errorf("%s did not start:\n%s", process.Path, log.Bytes()[max(log.Len()-4000, 0):])
	}
	return nil
}

// FreePort returns one of 127.0.0.1, which another process may yet take.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
	}
}
