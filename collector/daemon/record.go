package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
)

// maxRecordBytes holds half a million versions.
const maxRecordBytes = 64 << 20

var errDamagedRecord = errors.New("the job's record is damaged")

// record is all that is durable of a job. It lives in the export folder, so that it goes wherever the versions do.
type record struct {
	State
	Runs map[Outcome]int64 `json:"runs"`
	// Versions are those that the job created, oldest first.
	Versions []version `json:"versions"`
}

func recordPath(job Job) string {
	return filepath.Join(job.Export, ownFolder, "job-"+url.QueryEscape(strings.ToLower(job.Name))+".json")
}

// readRecord returns an empty record with any error, and for a job that has never run.
func readRecord(job Job) (record, error) {
	r := record{Runs: map[Outcome]int64{}}
	file, err := os.Open(recordPath(job))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxRecordBytes))
	if err != nil {
		return r, err
	}
	var read record
	if err := json.Unmarshal(content, &read); err != nil {
		return r, fmt.Errorf("%w: %s: %w", errDamagedRecord, file.Name(), err)
	}
	if read.ConsecutiveFailures < 0 || slices.ContainsFunc(read.Versions, func(v version) bool { return !versionName().MatchString(v.Name) }) {
		return r, fmt.Errorf("%w: %s has values that hlx does not write", errDamagedRecord, file.Name())
	}
	r.State, r.Versions = read.State, read.Versions
	maps.Copy(r.Runs, read.Runs)
	return r, nil
}

func (r record) write(job Job) error {
	content, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = fileio.Replace(recordPath(job), append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save the job's record: %w", err)
	}
	return nil
}

func (r record) clone() *record {
	r.Runs, r.Versions = maps.Clone(r.Runs), slices.Clone(r.Versions)
	return &r
}
