package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// exportFolder holds the snapshots "old" and "new", and no latest file.
func exportFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for i, name := range []string{"old", "new"} {
		check(t, os.Rename(export(t, name, sample(i)), filepath.Join(dir, name)))
	}
	return dir
}

func TestLatestNamesASibling(t *testing.T) {
	t.Parallel()
	dir := exportFolder(t)
	for _, content := range []string{"new\n", "new", "\xef\xbb\xbfnew\r\n", " new/ \n\n", "\xff\xfen\x00e\x00w\x00\r\x00\n\x00"} {
		save(t, dir, LatestName, []byte(content))
		for _, path := range []string{dir, filepath.Join(dir, LatestName)} {
			s, err := Open(path, Options{})
			check(t, err)
			check(t, s.Close())
			report, err := Validate(t.Context(), path, Options{})
			if filepath.Base(s.Dir()) != "new" || err != nil || !report.Valid || report.ID != s.Header().Snapshot.ID {
				t.Errorf("%q: opened %s, and validation gave %+v, %v", content, s.Dir(), report, err)
			}
		}
	}
}

func TestLatestThatNamesNoSiblingIsRefused(t *testing.T) {
	t.Parallel()
	dir := exportFolder(t)
	const notAName = "must hold the name of a snapshot"
	for content, want := range map[string]string{
		"": notAName, ".": notAName, "..": notAName, "../" + filepath.Base(dir) + "/new": notAName, filepath.Join(dir, "new"): notAName,
		"old\nnew": notAName, strings.Repeat("n", 5000): notAName, "gone": "which is not beside it", LatestName: "zip",
	} {
		save(t, dir, LatestName, []byte(content))
		_, err := Open(dir, Options{BundleDir: t.TempDir()})
		report, _ := Validate(t.Context(), dir, Options{BundleDir: t.TempDir()})
		if err == nil || !strings.Contains(err.Error(), want) || report.ErrorCount != 1 || !strings.Contains(report.Errors[0].Error(), want) {
			t.Errorf("%.40q: got %v and %v, want %q", content, err, report.Errors, want)
		}
	}
}

func TestBundleCalledLatestIsStillABundle(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), LatestName)
	check(t, os.Rename(export(t, "s.zip", sample(0)), path))
	s, err := Open(path, Options{BundleDir: t.TempDir()})
	check(t, err)
	check(t, s.Close())
}

func TestLatestIsReadAgainAfterARotation(t *testing.T) {
	t.Parallel()
	dir := exportFolder(t)
	check(t, SetLatest(dir, "old"))
	var tried []string
	check(t, viaLatest(dir, func(target string) error {
		tried = append(tried, filepath.Base(target))
		check(t, errors.Join(SetLatest(dir, "new"), os.RemoveAll(filepath.Join(dir, "old"))))
		_, err := os.Stat(target)
		return err
	}))
	if got := strings.Join(tried, " "); got != "old new" {
		t.Errorf("tried %s", got)
	}
}

func TestRetireSparesWhatIsOpenOrNotOurs(t *testing.T) {
	t.Parallel()
	dir := exportFolder(t)
	old, trash := filepath.Join(dir, "old"), filepath.Join(dir, "trash")
	s, err := Open(old, Options{})
	check(t, err)
	if err := Retire(old, trash); err == nil {
		t.Fatal("an open snapshot was retired")
	}
	check(t, s.Close())
	save(t, old, "notes.txt", nil)
	if err := Retire(old, trash); err == nil || !strings.Contains(err.Error(), "notes.txt") {
		t.Fatalf("with a file of the user's: %v", err)
	}
	check(t, errors.Join(os.Remove(filepath.Join(old, "notes.txt")), Retire(old, trash)))
	if holdsAny(dir, "old") || !holdsAny(trash, IndexName) {
		t.Error("the folder was not renamed")
	}
}
