package plugin

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hlx/hlx/internal/text"
)

// Installation is a local marketplace.
type Installation struct {
	// Dir is absolute.
	Dir string
	// Existed says that Dir was a marketplace already.
	Existed bool
	// Kept is the folder of the previous version, if it was changed by hand and so was not removed.
	Kept string
}

// Install makes dir a marketplace of a plugin's files. Each version has a folder named by its digest, so one rename of
// the marketplace file switches versions, and a folder that still matches its name holds nothing of the user's.
func Install(files fs.FS, dir string) (Installation, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Installation{}, err
	}
	previous, err := installedVersion(dir)
	if err != nil {
		return Installation{}, err
	}
	version, err := digest(files)
	if err == nil {
		err = publish(files, dir, version)
	}
	if err != nil {
		return Installation{}, err
	}
	done := Installation{Dir: dir, Existed: previous != ""}
	if old := filepath.Join(dir, folderOf(previous)); done.Existed && previous != version {
		if intact(dir, previous) {
			return done, os.RemoveAll(old)
		}
		if _, err := os.Lstat(old); err == nil {
			done.Kept = old
		}
	}
	return done, nil
}

// Commands returns the client's commands that make it use the installation, each as a program and its arguments.
func (i Installation) Commands() [][]string {
	const id = name + "@" + name
	commands := [][]string{{"claude", "plugin", "marketplace", "add", i.Dir}, {"claude", "plugin", "install", id}}
	if i.Existed {
		commands = append(commands, []string{"claude", "plugin", "update", id})
	}
	return commands
}

func folderOf(version string) string { return name + "-" + version }

var versionShape = text.LazyRegexp(`^[0-9a-f]{16}$`)

// installedVersion returns "" if dir is no marketplace, and refuses one that Install did not write.
func installedVersion(dir string) (string, error) {
	path := filepath.Join(dir, MarketplacePath)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var m marketplace
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&m) == nil && m.Name == name && len(m.Plugins) == 1 {
		if plugin := m.Plugins[0]; versionShape().MatchString(plugin.Version) && plugin.Source == "./"+folderOf(plugin.Version) {
			return plugin.Version, nil
		}
	}
	return "", fmt.Errorf("%s was not written by hlx plugin install, or was changed since; move it, or choose another --dir", path)
}

func publish(files fs.FS, dir, version string) error {
	index, err := Marketplace(folderOf(version), version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, MarketplacePath)), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".staging-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	stagedFiles, stagedIndex := filepath.Join(staging, "plugin"), filepath.Join(staging, "marketplace.json")
	if err := cmp.Or(os.CopyFS(stagedFiles, files), os.WriteFile(stagedIndex, index, 0o644)); err != nil {
		return err
	}
	folder := filepath.Join(dir, folderOf(version))
	if err := os.Rename(stagedFiles, folder); err != nil && !intact(dir, version) {
		if _, absent := os.Lstat(folder); absent != nil {
			return err
		}
		return fmt.Errorf("%s was changed since it was installed; move it, or choose another --dir", folder)
	}
	return os.Rename(stagedIndex, filepath.Join(dir, MarketplacePath))
}

func intact(dir, version string) bool {
	found, err := digest(os.DirFS(filepath.Join(dir, folderOf(version))))
	return err == nil && found == version
}

// digest covers every name, type and content.
func digest(files fs.FS) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if fmt.Fprintf(sum, "\x00%q %v\n", path, entry.Type()); !entry.Type().IsRegular() {
			return nil
		}
		file, err := files.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:8]), err
}
