package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/snapshot"
)

var versionName = text.LazyRegexp(`^\d{8}T\d{6}Z-[0-9a-f]{12}$`)

// version is a snapshot that the job exported. It is recorded before its folder appears, so no kill can leave one
// that retention does not know.
type version struct {
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"createdAt"`
	Bytes     int64     `json:"bytes"`
	// SharedBytes of them are the same files as those of the version SharedWith.
	SharedBytes int64  `json:"sharedBytes,omitempty"`
	SharedWith  string `json:"sharedWith,omitempty"`
	// Pending lasts until latest has named it.
	Pending bool `json:"pending,omitempty"`
	// Unpublished lasts until it has been pushed, if the job pushes.
	Unpublished bool `json:"unpublished,omitempty"`
}

func (r *runner) pathOf(name string) string { return filepath.Join(r.job.Export, name) }

// reserveVersion makes room for a new version and records it, and returns the path to export it to.
func (r *runner) reserveVersion(snapshotID string) (string, error) {
	r.makeRoom()
	v := version{CreatedAt: r.Clock.Now(), Pending: true, Unpublished: r.job.Publish.Repository != ""}
	for at := v.CreatedAt; v.Name == "" || exists(r.pathOf(v.Name)); at = at.Add(time.Second) {
		v.Name = fmt.Sprintf("%s-%.12s", at.UTC().Format("20060102T150405Z"), snapshotID)
	}
	r.record.Versions = append(r.record.Versions, v)
	return r.pathOf(v.Name), r.save()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// settleVersions makes the record and latest agree with the folder, after an export or a kill during one. It returns
// the name in latest, which is empty if there is no version yet.
func (r *runner) settleVersions() (string, error) {
	r.forgetMissingVersions()
	versions, latest := r.record.Versions, r.namedLatest()
	if len(versions) == 0 {
		return latest, nil
	}
	newest := &versions[len(versions)-1]
	if latest != "" && !newest.Pending {
		return latest, nil
	}
	if err := snapshot.SetLatest(r.job.Export, newest.Name); err != nil {
		return "", fmt.Errorf("rewrite %s: %w", snapshot.LatestName, err)
	}
	newest.Pending, newest.Bytes = false, fileio.TreeBytes(r.pathOf(newest.Name))
	if len(versions) > 1 {
		newest.SharedWith = versions[len(versions)-2].Name
		newest.SharedBytes = fileio.LinkedBytes(r.pathOf(newest.Name), r.pathOf(newest.SharedWith))
	}
	return newest.Name, r.save()
}

// bytesOf counts once what neighbouring versions share.
func bytesOf(versions []version) (bytes int64) {
	isCounted := map[string]bool{}
	for _, v := range versions {
		isCounted[v.Name] = true
	}
	for _, v := range versions {
		if bytes += v.Bytes; isCounted[v.SharedWith] {
			bytes -= v.SharedBytes
		}
	}
	return bytes
}

func (r *runner) forgetMissingVersions() {
	r.record.Versions = slices.DeleteFunc(r.record.Versions, func(v version) bool {
		info, err := os.Lstat(r.pathOf(v.Name))
		return errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir()
	})
}

// namedLatest returns the name in latest, or nothing if that leads to no version.
func (r *runner) namedLatest() string {
	latest, err := snapshot.Latest(r.job.Export)
	if err != nil || !exists(r.pathOf(latest)) {
		return ""
	}
	return latest
}
