package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
)

// circumstances are the members that say when, where or how evidence was collected or delivered.
var circumstances = []string{
	"generatedAt", "capturedAt", "CapturedAt", "collectedAt", "recordedAt", "pinnedUntil", "replayed",
	"localPath", "resourceUri", "recovery", "Recovery", "streamedBytes", "hlxVersion", "storedBytes", "repo_path",
}

var (
	// advice is the command in a miss, which repeats the collection's own paths and is quoted for this platform.
	advice = text.LazyRegexp(`[.;] With ` + settings.SnapshotVariable + ` unset, this collects .*`)
	// listingView is the id of a listing of builds, whose second part is its time of capture.
	listingView = text.LazyRegexp(`^([0-9a-f]{8})-[0-9a-f]{10,12}-([0-9a-f]+-[0-9a-f]{8})$`)
)

// Normal returns an answer without what differs between two collections of the same evidence, or between two machines.
// JSON comes back indented, with sorted members. Files that the answer names count by their content.
func (a Answer) Normal(ctx context.Context, files tools.Delivery) (string, error) {
	if a.JSON == nil {
		return a.Text, nil
	}
	value, err := a.document(ctx, files)
	if err != nil {
		return "", fmt.Errorf("cannot read the answer back: %w", err)
	}
	var normal strings.Builder
	err = tools.Encode(&normal, normalise(value), "  ")
	return normal.String(), err
}

// Paged is an answer that is cut to a size which local paths count towards, so that its whole report stands for it.
type Paged interface {
	// Report is nil if there is none.
	Report() *delivery.Receipt
}

// Saver is an answer that names temp files in its downloadedFiles.
type Saver interface{ Saved() []string }

func (a Answer) document(ctx context.Context, files tools.Delivery) (any, error) {
	if paged, ok := a.Result.(Paged); ok && a.Err == nil && paged.Report() != nil {
		report, _, err := files.Open(ctx, paged.Report().EvidenceID)
		if err != nil {
			return nil, err
		}
		defer report.Close()
		return Decode(report)
	}
	document, err := Decode(bytes.NewReader(a.JSON))
	if saver, ok := a.Result.(Saver); ok && a.Err == nil && err == nil {
		document.(map[string]any)["downloadedFiles"], err = describeFiles(saver.Saved())
	}
	return document, err
}

func describeFiles(paths []string) (described []any, _ error) {
	for _, path := range paths {
		digest, err := fileio.HashFile(path)
		if err != nil {
			return nil, err
		}
		described = append(described, filepath.Base(path)+" sha256:"+digest)
	}
	return described, nil
}

func normalise(value any) any {
	switch v := value.(type) {
	case string:
		if strings.Contains(v, settings.SnapshotVariable) {
			return advice().ReplaceAllString(v, "")
		}
		return listingView().ReplaceAllString(v, "$1-$2")
	case []any:
		for i := range v {
			v[i] = normalise(v[i])
		}
	case map[string]any:
		for _, name := range circumstances {
			delete(v, name)
		}
		if query, isQuery := v["EffectiveQuery"].(map[string]any); isQuery {
			// Its window ends at the time of capture. The times that were asked for are in Query.
			maps.DeleteFunc(query, func(name string, _ any) bool {
				return strings.EqualFold(name, "minTime") || strings.EqualFold(name, "maxTime")
			})
		}
		if v["source"] == "snapshot" {
			delete(v, "source")
		}
		for name := range v {
			v[name] = normalise(v[name])
		}
	}
	return value
}

// Decode reads one JSON value, keeping each number as it is written.
func Decode(r io.Reader) (value any, err error) {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
