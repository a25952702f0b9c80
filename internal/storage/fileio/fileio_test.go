package fileio_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/hlx/hlx/internal/storage/fileio"
)

func TestASpoolReadsBackAcrossItsFileAndMemory(t *testing.T) {
	for _, copies := range []int{0, 3, 150_000} {
		want, dir := bytes.Repeat([]byte("0123456"), copies), t.TempDir()
		spool := fileio.Spool{Dir: func() (string, error) { return dir, nil }}
		for part := range slices.Chunk(want, 1000) {
			if _, err := spool.Write(part); err != nil {
				t.Fatal(err)
			}
		}
		got := make([]byte, len(want))
		if n, _ := spool.Reader().ReadAt(got, 0); n != len(want) || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d others", len(want), n)
		}
		if copies < 10 {
			if err := iotest.TestReader(spool.Reader(), want); err != nil {
				t.Error(err)
			}
		}
		spool.Close()
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}

func TestAFailedDraftReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	draft, err := os.CreateTemp(dir, "")
	if err = errors.Join(err, fileio.Replace(path, []byte("old"))); err != nil {
		t.Fatal(err)
	}
	err = fileio.Commit(draft, path, os.ErrInvalid)
	held, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(dir); !errors.Is(err, os.ErrInvalid) || string(held) != "old" || len(left) != 1 {
		t.Errorf("got %v, %q and the files %v", err, held, left)
	}
}

func TestAFolderInTempIsPrivateFromItsTop(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	t.Setenv("TMPDIR", t.TempDir())
	if err := os.Mkdir(fileio.TempCache(), 0o755); err != nil {
		t.Fatal(err)
	}
	want := filepath.Join(fileio.TempCache(), "a", "b")
	got, err := fileio.FirstPrivate("", "", filepath.Join(os.DevNull, "cache"), want)
	if info, _ := os.Stat(fileio.TempCache()); got != want || err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %q, %v, below a folder of mode %v", got, err, info.Mode())
	}
}
