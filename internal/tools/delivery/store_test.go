package delivery_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
)

func payload(text string) delivery.Payload {
	return delivery.Payload{MediaType: "text/plain", Complete: true, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func publish(t *testing.T, store *delivery.Store, text string) delivery.Receipt {
	t.Helper()
	receipt, err := store.Publish(t.Context(), payload(text))
	if err != nil {
		t.Fatal(err)
	}
	return receipt
}

func read(ctx context.Context, store *delivery.Store, id string) (string, error) {
	file, _, err := store.Open(ctx, id)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return string(data), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFileIsPrivateAndNamedByItsContent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "delivery")
	store := delivery.New(delivery.Options{Dirs: []string{dir}})
	_, _ = store.Usage()
	_, _ = store.Sweep()
	_, _ = read(t.Context(), store, strings.Repeat("0", 64))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was created before anything was published")
	}
	receipt := publish(t, store, "hello")
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("hellotext/plain"))); receipt.EvidenceID != want ||
		receipt.ResourceURI != "hlx-evidence://public/"+want || receipt.Bytes != 5 {
		t.Errorf("receipt = %+v", receipt)
	}
	for _, id := range []string{receipt.EvidenceID, strings.ToUpper(receipt.EvidenceID), receipt.ResourceURI} {
		if got, err := read(t.Context(), store, id); got != "hello" {
			t.Errorf("read %s = %q, %v", id, got, err)
		}
	}
	for path, want := range map[string]os.FileMode{receipt.LocalPath: 0o600, filepath.Dir(receipt.LocalPath): 0o700} {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if _, err := read(t.Context(), store, "../public/"+receipt.EvidenceID); err == nil || providers.AsError(err) != nil {
		t.Errorf("a path as id gave %v, want an argument error", err)
	}
}

func TestOnlyTheCallersPartitionResolves(t *testing.T) {
	partition := "../Alice"
	store := delivery.New(delivery.Options{Dirs: []string{t.TempDir()}, Partition: func(context.Context) (string, error) { return partition, nil }})
	receipt := publish(t, store, "private")
	if strings.Contains(receipt.LocalPath, "Alice") {
		t.Errorf("the partition was used as a path: %s", receipt.LocalPath)
	}
	partition = "other"
	if _, err := read(t.Context(), store, receipt.ResourceURI); !providers.IsKind(err, providers.NotFound) {
		t.Errorf("another partition got %v", err)
	}
}

func TestFallsBackPastUnwritableFoldersAndTheSnapshot(t *testing.T) {
	base, snapshot, good := t.TempDir(), t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(base, "file"), nil, 0o600))
	if os.Symlink(snapshot, filepath.Join(base, "link")) != nil {
		t.Skip("no symlinks here")
	}
	dirs := []string{filepath.Join(base, "file", "sub"), filepath.Join(base, "link", "a", "b"), good}
	receipt := publish(t, delivery.New(delivery.Options{Dirs: dirs, Avoid: snapshot}), "x")
	if entries, _ := os.ReadDir(snapshot); len(entries) > 0 || !strings.HasPrefix(receipt.LocalPath, good) {
		t.Errorf("wrote %s; the snapshot holds %v", receipt.LocalPath, entries)
	}
	if _, err := delivery.New(delivery.Options{Dirs: dirs[:2], Avoid: snapshot}).Publish(t.Context(), payload("x")); err == nil {
		t.Error("published with no usable folder")
	}
}

func TestPinsBeatTheBudgetAndReadsRenewThem(t *testing.T) {
	now, dir := time.Now(), t.TempDir()
	store := delivery.New(delivery.Options{Dirs: []string{dir}, BudgetBytes: 1, Now: func() time.Time { return now }})
	old, used := publish(t, store, "old"), publish(t, store, "used")
	foreign := filepath.Join(dir, "public", strings.Repeat("a", 64)+".bin")
	must(t, os.WriteFile(foreign, nil, 0o600))
	now = now.Add(23 * time.Hour)
	_, err := read(t.Context(), store, used.EvidenceID)
	must(t, err)
	now = now.Add(2 * time.Hour)
	publish(t, store, "new")
	if _, err := read(t.Context(), store, old.EvidenceID); !providers.IsKind(err, providers.NotFound) {
		t.Errorf("the unpinned file gave %v", err)
	}
	if usage, err := store.Usage(); usage != (delivery.Usage{Files: 2, Bytes: 7, PinnedFiles: 2, PinnedBytes: 7}) {
		t.Errorf("usage = %+v, %v", usage, err)
	}
	now = now.Add(23 * time.Hour)
	if removed, err := store.Sweep(); removed.Files != 1 || removed.Bytes != 4 {
		t.Errorf("swept %+v, %v", removed, err)
	}
	_, err = os.Stat(foreign)
	must(t, err)
}

func TestAKnownDigestSparesTheWriteUnlessTheFileWasChanged(t *testing.T) {
	store := delivery.New(delivery.Options{Dirs: []string{t.TempDir()}})
	first := publish(t, store, "same")
	again := delivery.Payload{MediaType: "text/plain", SHA256: first.SHA256, Write: func(io.Writer) error { return errors.New("written") }}
	if receipt, err := store.Publish(t.Context(), again); err != nil || receipt.EvidenceID != first.EvidenceID || receipt.Bytes != 4 {
		t.Errorf("again = %+v, %v", receipt, err)
	}
	must(t, os.WriteFile(first.LocalPath, []byte("edit"), 0o600))
	must(t, os.Chtimes(first.LocalPath, time.Time{}, time.Now().Add(time.Hour)))
	if _, err := read(t.Context(), store, first.EvidenceID); !providers.IsKind(err, providers.InvalidResponse) {
		t.Errorf("an edited file gave %v", err)
	}
	again.Write = payload("else").Write
	if _, err := store.Publish(t.Context(), again); !providers.IsKind(err, providers.InvalidResponse) {
		t.Errorf("content with another digest gave %v", err)
	}
	publish(t, store, "same")
	if got, err := read(t.Context(), store, first.EvidenceID); got != "same" {
		t.Errorf("after repair: %q, %v", got, err)
	}
	if usage, _ := store.Usage(); usage.Files != 1 {
		t.Errorf("a failed write left files: %+v", usage)
	}
}

func TestStoresShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			store := delivery.New(delivery.Options{Dirs: []string{dir}, BudgetBytes: 1})
			for i := range 10 {
				receipt, err := store.Publish(t.Context(), payload(fmt.Sprint(i)))
				_, sweepErr := store.Sweep()
				got, readErr := read(t.Context(), store, receipt.EvidenceID)
				if err := errors.Join(err, sweepErr, readErr); err != nil || got != fmt.Sprint(i) {
					t.Errorf("got %q, %v", got, err)
				}
			}
		})
	}
	group.Wait()
}
