package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/snapshot"
)

// Folders are the places under a cache's base.
type Folders struct {
	Root, Partitions, Checkpoints, Scratch, Bundles string
	// Delivery has a folder of evidence files for live calls, and one for each replayed snapshot.
	Delivery string
}

// Layout names the folders under a base, which the .NET hlx uses too. The version in the name lets a later layout
// live beside this one.
func Layout(base string) Folders {
	root := filepath.Join(base, "store-v1")
	in := func(name string) string { return filepath.Join(root, name) }
	return Folders{
		Root: root, Partitions: in("partitions"), Checkpoints: in("checkpoints"), Scratch: in("scratch"),
		Bundles: in("bundles"), Delivery: in("delivery"),
	}
}

// DeliveryDirs returns where evidence files of some name go: in the cache folder, or else in the temp folder.
func (s Settings) DeliveryDirs(name string) []string {
	return []string{filepath.Join(Layout(s.CacheDir).Delivery, name), filepath.Join(Layout(fileio.TempCache()).Delivery, name)}
}

// SnapshotOptions unpack bundles in the cache folder.
func (s Settings) SnapshotOptions() snapshot.Options {
	return snapshot.Options{BundleDir: Layout(s.CacheDir).Bundles}
}

// cacheBase is in the temp folder for a user without a home, as in many containers.
func cacheBase(getenv func(string) string) string {
	variable := "XDG_CACHE_HOME"
	if runtime.GOOS == "windows" {
		variable = "LOCALAPPDATA"
	}
	if dir := getenv(variable); dir != "" {
		return filepath.Join(dir, "hlx")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".cache", "hlx")
	}
	return fileio.TempCache()
}

func configDir(getenv func(string) string) string {
	if dir := getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "hlx")
	}
	if dir, err := os.UserConfigDir(); err == nil {
		return filepath.Join(dir, "hlx")
	}
	return ""
}

// EnsureCacheDir moves the default cache to the temp folder, with a warning, if its own cannot be made. A folder
// that the user chose is never replaced.
func (s *Settings) EnsureCacheDir() {
	if s.cacheDirChosen || s.CacheMaxBytes == 0 {
		return
	}
	if s.CacheDir == fileio.TempCache() {
		if err := fileio.MakePrivate(fileio.TempCache()); err != nil {
			s.CacheMaxBytes = 0
			s.warnf("the cache is off, since its folder is not this user's own (%v); set XDG_CACHE_HOME to choose one", err)
		}
		return
	}
	if err := os.MkdirAll(Layout(s.CacheDir).Scratch, 0o700); err != nil && fileio.MakePrivate(fileio.TempCache()) == nil {
		s.CacheDir = fileio.TempCache()
		s.warnf("the cache folder cannot be made (%v), so %s is used; set XDG_CACHE_HOME to choose one", err, s.CacheDir)
	}
}

// UseCacheDir replaces the cache's base, unless dir is empty.
func (s *Settings) UseCacheDir(dir string) {
	if dir != "" {
		s.CacheDir, s.cacheDirChosen = dir, true
	}
}

// dataBase is the folder of what cannot be fetched again. Unlike the cache it never falls back on the temp folder,
// where it would be lost unnoticed.
func dataBase(getenv func(string) string) string {
	parent := getenv("XDG_DATA_HOME")
	if home, err := os.UserHomeDir(); parent == "" && err == nil {
		switch runtime.GOOS {
		case "windows":
			parent = cmp.Or(getenv("APPDATA"), filepath.Join(home, "AppData", "Roaming"))
		case "darwin":
			parent = filepath.Join(home, "Library", "Application Support")
		default:
			parent = filepath.Join(home, ".local", "share")
		}
	}
	if parent != "" {
		parent = filepath.Join(parent, "hlx")
	}
	return cmp.Or(getenv("HLX_DATA_DIR"), parent)
}

// MakeAbsolute rewrites every path, so that a server can tell them in a message from other words.
func (s *Settings) MakeAbsolute() (err error) {
	for _, path := range []*string{&s.Snapshot, &s.CacheDir, &s.DataDir, &s.KnownIssues, &s.ConfigFile, &s.ConfigDir, &s.RepoPath} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}
