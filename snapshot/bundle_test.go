package snapshot

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

type members map[string][]byte

func filesOf(t *testing.T, dir, prefix, separator string) members {
	files := members{}
	for _, name := range fileNames {
		files[strings.ReplaceAll(prefix+name, "/", separator)] = load(t, dir, name)
	}
	return files
}

func (m members) with(more members) members {
	m = maps.Clone(m)
	maps.Copy(m, more)
	return m
}

// zip adds an empty member for each header, which may claim any size.
func (m members) zip(t *testing.T, claims ...*zip.FileHeader) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(m)) {
		member, err := archive.Create(name)
		check(t, err)
		_, err = member.Write(m[name])
		check(t, err)
	}
	for _, header := range claims {
		_, err := archive.CreateRaw(header)
		check(t, err)
	}
	check(t, archive.Close())
	return data.Bytes()
}

func bundleOf(t *testing.T, data []byte) string {
	dir := t.TempDir()
	save(t, dir, "s.zip", data)
	return filepath.Join(dir, "s.zip")
}

func TestBundlesOpenAsCISystemsPackThem(t *testing.T) {
	t.Parallel()
	evidence := sample(0)
	dir, own := export(t, "s", evidence), load(t, "", export(t, "S.ZIP", evidence))
	for name, data := range map[string][]byte{
		"our own":          own,
		"re-packed":        filesOf(t, dir, "./", "/").zip(t),
		"enclosing folder": filesOf(t, dir, "drop/", "/").with(members{"drop/": nil, "drop/notes.txt": {1}, "__MACOSX/drop/evidence.db": {1}}).zip(t),
		"backslashes":      filesOf(t, dir, "drop/", `\`).zip(t),
		"nested":           members{"drop/s.zip": own}.zip(t),
		"escaping names":   filesOf(t, dir, "../../", "/").with(members{"../../../escaped": {1}}).zip(t),
	} {
		path, base := bundleOf(t, data), t.TempDir()
		options := Options{BundleDir: filepath.Join(base, "bundles")}
		if report := validate(t, path); !report.Valid || !readBack(t, path, options, evidence) {
			t.Errorf("%s: %v", name, report.Errors)
		}
		if len(names(base)) != 1 || len(names(options.BundleDir)) != 1 {
			t.Errorf("%s left %v and %v", name, names(base), names(options.BundleDir))
		}
	}
}

func TestBadBundlesAreRefused(t *testing.T) {
	t.Parallel()
	dir := export(t, "s", sample(0))
	files, packless := filesOf(t, dir, "", "/"), filesOf(t, dir, "", "/")
	delete(packless, PackName)
	whole := files.zip(t)
	claim := func(size uint64, method uint16) *zip.FileHeader {
		return &zip.FileHeader{Name: PackName, UncompressedSize64: size, Method: method}
	}
	var crowd []*zip.FileHeader
	for i := range maxDirectoryBytes / 60_000 * 2 {
		crowd = append(crowd, &zip.FileHeader{Name: fmt.Sprint(i), Comment: strings.Repeat("x", 60_000)})
	}
	// The inner zip is large enough to be allowed its claim, if it were measured by itself.
	padded := packless.zip(t, append(crowd[:50:50], claim(bundleFloor+200<<20, zip.Store))...)
	for _, c := range []struct {
		data       []byte
		code, text string
	}{
		{nil, CodeNotASnapshot, "cut short"},
		{whole[:len(whole)-30], CodeNotASnapshot, "cut short"},
		{packless.zip(t), CodeMissingFile, PackName},
		{files.with(filesOf(t, dir, "second/", "/")).zip(t), CodeNotASnapshot, "holds 2 files"},
		{members{"b.zip": members{"a.zip": whole}.zip(t)}.zip(t), CodeNotASnapshot, "holds 0 files"},
		{packless.zip(t, claim(1<<62, zip.Store)), CodeNotASnapshot, "past the limit"},
		{members{"s.zip": padded}.zip(t), CodeNotASnapshot, "past the limit"},
		{packless.zip(t, claim(5, zip.Store)), CodeDamaged, PackName},
		{packless.zip(t, claim(5, 9)), CodeUnreadable, "unzip it yourself"},
		{files.zip(t, crowd...), CodeNotASnapshot, "too many files"},
	} {
		refused(t, bundleOf(t, c.data), c.code, c.text)
	}
}

func TestAFlipInABundleNeverChangesAnAnswer(t *testing.T) {
	t.Parallel()
	evidence := sample(0)
	path := export(t, "s.zip", evidence)
	sound, options := load(t, "", path), Options{BundleDir: t.TempDir()}
	for at := 0; at < len(sound); at += 11 {
		flipped := bytes.Clone(sound)
		flipped[at] ^= 1 << (at % 8)
		save(t, "", path, flipped)
		readBack(t, path, options, evidence)
	}
}

func TestManyCanUnpackAndRepairOneBundleAtOnce(t *testing.T) {
	t.Parallel()
	evidence := sample(0)
	path, options := export(t, "s.zip", evidence), Options{BundleDir: t.TempDir()}
	for round := range 12 {
		var openers sync.WaitGroup
		for range 8 {
			openers.Go(func() {
				if !readBack(t, path, options, evidence) {
					t.Errorf("it does not open in round %d", round)
				}
			})
		}
		openers.Wait()
		copies, _ := filepath.Glob(filepath.Join(options.BundleDir, "*", IndexName))
		if len(copies) != 1 {
			t.Fatal(copies)
		}
		dir, name := filepath.Dir(copies[0]), fileNames[round%3]
		data := load(t, dir, name)
		data[9] ^= 1
		save(t, dir, name, data)
	}
}

func TestABundleIsUnpackedOnceAndIdleCopiesGo(t *testing.T) {
	t.Parallel()
	path, options := export(t, "s.zip", sample(0)), Options{BundleDir: t.TempDir()}
	unpacked := func(path string) string {
		s, err := Open(path, options)
		check(t, err)
		check(t, s.Close())
		return s.Dir()
	}
	dir := unpacked(path)
	save(t, dir, "mark", nil)
	load(t, unpacked(path), "mark")
	check(t, os.Chtimes(dir, time.Unix(1, 0), time.Unix(1, 0)))
	unpacked(export(t, "s.zip", sample(1)))
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the idle copy gave %v", err)
	}
}

func TestABundleFallsBackOnTheTempFolder(t *testing.T) {
	path, temp := export(t, "s.zip", sample(0)), t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	if !readBack(t, path, Options{BundleDir: filepath.Join(path, "under a file")}, sample(0)) || len(names(temp)) != 1 {
		t.Errorf("the temp folder holds %v", names(temp))
	}
}
