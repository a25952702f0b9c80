package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/delivery"
	"github.com/hlx/hlx/providers"
)

// maxFailuresInARow stops a provider that is down or refusing from being asked for each of thousands of members.
const maxFailuresInARow = 3

// Step downloads targets. Run may be called concurrently if the functions allow it. Only Source and Budget are required.
type Step struct {
	// Source is asked for the whole target, or for its catalogue and members. It is asked for the archive of a member
	// only after answering not_in_snapshot.
	Source providers.Source
	Budget *providers.Budget
	// ContentKind labels rows. Empty or "auto" guesses from names.
	ContentKind string
	// KeepSecretShapes says how Source scrubs, which members that are cut from its archives must match.
	KeepSecretShapes bool
	// Members is the window of members that a Row lists. Visit sees them all.
	Members Window
	// Try runs one fetch, and may run it again. Retrying here, not inside Source, counts a file's bytes afresh.
	Try func(ctx context.Context, ref providers.Ref, fetch func(context.Context) error) error
	// Publish gives each kept file a local path.
	Publish func(context.Context, delivery.Payload) (delivery.Receipt, error)
	// Visit is told of each resource that was kept, failed or was skipped. An error from it ends Run.
	Visit func(File) error
}

// Role says what a File is to its target.
type Role int

// The roles.
const (
	RoleWhole Role = iota
	RoleCatalog
	RoleMember
)

// File is what became of one resource. A reused file that is over budget is skipped although Source opened it, and a
// member that its catalogue refuses has failed although Source was never asked.
type File struct {
	Ref  providers.Ref
	Role Role
	Result
	// Entry describes a resource that was kept.
	Entry providers.Entry
	// DiskFull marks a failure that more free space would mend.
	DiskFull bool
}

// Run gets one target. A provider's failure, a refused archive, a full disk and a passed budget are reported in the
// row. The error is any other, such as a cancelled context.
func (s Step) Run(ctx context.Context, target Target, selection Selection) (Row, error) {
	if err := selection.Validate(); err != nil {
		return Row{}, err
	}
	if !target.Downloadable() {
		row := s.Skip(target, selection, UnsupportedType,
			fmt.Sprintf("an artifact of type %.40q has no bytes that the service can send", target.kind))
		return row, s.visit(File{Ref: target.Whole(), Result: row.Result})
	}
	r := &run{Step: s, target: target, row: s.newRow(target, selection)}
	defer r.closeArchive()
	var err error
	switch {
	case selection.Whole():
		err = r.takeWhole(ctx)
	case selection.MemberPath != "":
		err = r.takePath(ctx, selection.MemberPath)
	default:
		err = r.takeMatches(ctx, selection.MemberGlob)
	}
	r.row.Summary = r.row.Listed(s.Members, len(r.row.Members))
	return r.row, err
}

func (s Step) visit(file File) error {
	if s.Visit == nil {
		return nil
	}
	return s.Visit(file)
}

// run is the state of one target's download.
type run struct {
	Step
	target Target
	row    Row
	// streamed counts all transfers for the target, and archiveStreamed marks one of its whole archive.
	streamed        atomic.Int64
	archiveStreamed atomic.Bool
	// whole is the stored archive, once something had to be derived from it.
	whole    providers.Body
	scrubber *scrub.Scrubber
	// listed means that members are being taken from a catalogue, so each is known to exist.
	listed bool
	// failures are those of the provider since the last member that arrived.
	failures []*providers.Error
}

func (r *run) takeWhole(ctx context.Context) error {
	file, err := r.take(ctx, r.target.Whole(), RoleWhole, r.target.size)
	r.row.Result = file.Result
	if !file.Kept() {
		return err
	}
	mode := "attachment_file"
	if r.target.isArtifact() {
		mode = "zip_archive"
	}
	r.describeSource(mode, file.Entry, file.Entry.Size)
	if r.target.IsZip() {
		r.row.Source.ArchiveBytes, r.row.Source.ArchiveSHA256 = Number(file.Entry.Size), file.SHA256
	}
	return err
}

func (r *run) takePath(ctx context.Context, memberPath string) error {
	r.row.Result = Result{Outcome: Cached, Bytes: new(int64)}
	file, err := r.take(ctx, r.target.Member(memberPath), RoleMember, 0)
	r.addMember(file)
	if file.Kept() {
		r.describeSource(cmp.Or(r.target.singleFileMode(), "zip_selective"), file.Entry, file.Entry.Size)
	}
	return err
}

func (r *run) takeMatches(ctx context.Context, glob string) error {
	ref := r.target.Catalog()
	list, err := r.openCatalog(ctx)
	if err == nil {
		defer list.Close()
		err = r.Budget.AdmitArchive(list.header.ArchiveBytes)
	}
	file, err := r.report(ctx, File{Ref: ref, Role: RoleCatalog, Entry: list.entry}, r.streamed.Load() > 0, err)
	r.row.Result = file.Result
	if err != nil || !file.Kept() {
		return err
	}
	r.listed, r.row.Bytes, r.row.SHA256 = true, new(int64), ""
	r.describeSource("zip_selective", list.entry, list.header.ArchiveBytes)
	r.row.Source.ArchiveBytes, r.row.Source.CatalogFingerprint = Number(list.header.ArchiveBytes), tools.Null(list.entry.Digest)
	return r.takeListed(ctx, list.members, glob)
}

func (r *run) takeListed(ctx context.Context, members iter.Seq2[archive.Member, error], glob string) error {
	for member, err := range members {
		if err != nil {
			ref := r.target.Catalog()
			file, err := r.report(ctx, File{Ref: ref, Role: RoleCatalog}, false, archive.Blame(ref, err))
			r.worsen(file.Result)
			return err
		}
		if !member.Matches(glob) {
			continue
		}
		file, err := r.takeMember(ctx, member)
		if err != nil {
			return err
		}
		r.addMember(file)
	}
	return nil
}

func (r *run) takeMember(ctx context.Context, member archive.Member) (File, error) {
	ref := r.target.Member(member.Path)
	refusal := archive.Blame(ref, member.Err())
	if refusal == nil && len(r.failures) >= maxFailuresInARow {
		last := r.failures[len(r.failures)-1]
		refusal = ref.Errorf(last.Kind, "not tried after %d members in a row failed: %s", len(r.failures), last.Message)
	}
	if refusal != nil {
		return r.report(ctx, File{Ref: ref, Role: RoleMember}, false, refusal)
	}
	file, err := r.take(ctx, ref, RoleMember, member.Bytes)
	if isOutage(file.Error) {
		r.failures = append(r.failures, file.Error)
	} else {
		r.failures = nil
	}
	return file, err
}

func isOutage(failure *providers.Error) bool {
	return failure != nil && !failure.Replayed && failure.Provider != providers.LocalProvider &&
		failure.Kind != providers.NotFound && failure.Kind != providers.InvalidResponse
}

// take gets and publishes one file that is to be kept. expected is its size if that is known.
func (r *run) take(ctx context.Context, ref providers.Ref, role Role, expected int64) (File, error) {
	file, before := File{Ref: ref, Role: role}, r.streamed.Load()
	claim := r.Budget.Claim()
	content, err := r.openFile(ctx, ref, claim, expected)
	if err == nil {
		defer content.Close()
		file.Entry = content.entry
		err = r.publish(ctx, &file, content)
	}
	if err != nil {
		claim.Release()
	}
	return r.report(ctx, file, r.streamed.Load() > before || r.archiveStreamed.Load(), err)
}

func (r *run) publish(ctx context.Context, file *File, content content) error {
	if r.Publish == nil {
		return nil
	}
	receipt, err := r.Publish(ctx, delivery.Payload{
		Write: content.write, SHA256: file.Entry.Digest, MediaType: mediaTypeOf(cmp.Or(file.Ref.MemberPath, r.target.FileName())),
		Complete: true, SourceFingerprint: file.Entry.Digest, BackingKey: file.Ref.Key(), CapturedAt: file.Entry.FetchedAt,
	})
	if err == nil {
		file.Delivery, file.LocalPath = &receipt, tools.Null(receipt.LocalPath)
	}
	return err
}

// report gives a file the outcome that err calls for and tells Visit. It returns an error that is not an outcome.
func (r *run) report(ctx context.Context, file File, transferred bool, err error) (File, error) {
	if ctx.Err() != nil {
		return file, ctx.Err()
	}
	file.CacheKey = tools.Null(file.Ref.Key())
	switch limit, passed := errors.AsType[*providers.LimitError](err); {
	case err == nil:
		file.Outcome, file.Bytes, file.SHA256 = Cached, new(file.Entry.Size), tools.Null(file.Entry.Digest)
		if transferred {
			file.Outcome = OK
		}
	case passed:
		file.Outcome, file.Skip, file.SkipMessage = Skipped, PlanningDeferred, limit.Error()
	case isDiskFull(err):
		file.Outcome, file.DiskFull = Failed, true
		file.Error = file.Ref.Errorf(providers.TransportError, "%v; free some space or use a cache folder on another disk", err)
		file.Error.Provider = providers.LocalProvider
	case providers.AsError(err) != nil:
		file.Outcome, file.Error = Failed, providers.AsError(err)
	default:
		return file, err
	}
	if !file.Kept() {
		file.Entry = providers.Entry{}
	}
	return file, r.visit(file)
}

func isDiskFull(err error) bool {
	const windowsDiskFull = syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull)
}

func (r *run) addMember(file File) {
	if r.Members.Holds(r.row.MembersTotal) {
		r.row.Members = append(r.row.Members, Member{MemberPath: file.Ref.MemberPath, Result: file.Result})
	}
	r.row.MembersTotal++
	*r.row.Bytes += file.Entry.Size
	r.worsen(file.Result)
}

var severity = map[Outcome]int{Cached: 0, OK: 1, Skipped: 2, Failed: 3}

// worsen gives the row a member's outcome if that is worse than its own.
func (r *run) worsen(by Result) {
	if severity[by.Outcome] > severity[r.row.Outcome] {
		r.row.Outcome, r.row.Error, r.row.Skip, r.row.SkipMessage = by.Outcome, by.Error, by.Skip, by.SkipMessage
	}
}

func (r *run) describeSource(mode string, entry providers.Entry, bytes int64) {
	r.row.Source = &Source{
		CapturedAt: providers.Time{Time: entry.FetchedAt}, TransferMode: mode, SourceBytes: bytes, SourceComplete: true,
		ProviderIdentity: r.target.Identity(), ResumeMode: "restart",
	}
}
