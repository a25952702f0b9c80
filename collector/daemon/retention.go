package daemon

import (
	"errors"
	"slices"
	"time"

	"github.com/hlx/hlx/snapshot"
)

// surplus names the versions that are past a bound. The latest counts first and is never among them; the rest count
// from the newest. Before them all come as many new versions as are expected, each adding what the latest did.
func (keep Retention) surplus(versions []version, latest string, expected int, now time.Time) (names []string) {
	count, bytes := 1+expected, int64(0)
	if i := slices.IndexFunc(versions, func(v version) bool { return v.Name == latest }); i >= 0 {
		bytes = versions[i].Bytes + int64(expected)*(versions[i].Bytes-versions[i].SharedBytes)
	}
	// shared has, by name, the bytes of a version that a newer one counts already.
	shared := map[string]int64{}
	for _, v := range slices.Backward(versions) {
		if !v.Pending {
			shared[v.SharedWith] = v.SharedBytes
		}
		// A pending version is about to become the latest.
		if v.Name == latest || v.Pending {
			continue
		}
		count, bytes = count+1, bytes+v.Bytes-shared[v.Name]
		tooMany := keep.Count > 0 && count > keep.Count
		tooLarge := keep.Bytes > 0 && bytes > keep.Bytes
		tooOld := keep.Age > 0 && now.Sub(v.CreatedAt) > keep.Age
		if tooMany || tooLarge || tooOld {
			names = append(names, v.Name)
		}
	}
	return names
}

// applyRetention removes the versions that are past a bound now.
func (r *runner) applyRetention() { r.prune(0) }

// makeRoom also removes those that the next version will push out, so that a disk need hold no more than is retained.
// It reports whether it removed any.
func (r *runner) makeRoom() bool { return r.prune(1) }

// prune writes nothing, so it works on a full disk. A later run tries again for any version that it has to leave.
func (r *runner) prune(expected int) (removed bool) {
	r.forgetMissingVersions()
	latest := r.namedLatest()
	if versions := r.record.Versions; latest == "" && len(versions) > 0 {
		// settleVersions will name this one.
		latest = versions[len(versions)-1].Name
	}
	for _, name := range r.job.Retention.surplus(r.record.Versions, latest, expected, r.Clock.Now()) {
		switch err := snapshot.Retire(r.pathOf(name), r.folder.own(trashPrefix+name)); {
		case errors.Is(err, snapshot.ErrInUse):
			r.log.Info("version kept for now", "version", name, "reason", err)
		case err != nil:
			r.log.Warn("version not removed", "version", name, "error", err)
		default:
			r.log.Info("version removed", "version", name)
			removed = true
			r.record.Versions = slices.DeleteFunc(r.record.Versions, func(v version) bool { return v.Name == name })
		}
	}
	r.folder.sweep()
	return removed
}
