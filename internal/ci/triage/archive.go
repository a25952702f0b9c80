package triage

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers"
)

const (
	maxArchives       = 50
	maxArchiveBytes   = 256 << 20
	maxArchiveReports = 2000
)

var reportFile = text.LazyRegexp(`(?i)\.(xml|trx|xml\.txt)$|(test|report|result)[^/]*\.jsonl?$`)

// RefuseArchive says why an archive is not to be read after some others of its run, or returns nil.
func RefuseArchive(files *providers.Archive, others int) error {
	if files.Bytes > maxArchiveBytes || others >= maxArchives {
		return fmt.Errorf("at most %d archives are read, of up to %d MiB each", maxArchives, maxArchiveBytes>>20)
	}
	return nil
}

// Files reads the files of an archive, whether they are held one by one, as a zip, or as a single upload. The caller
// closes it.
type Files struct {
	providers.Archive
	Source providers.Source
	// Scrubber is for members of a zip that the first release stored as the provider sent it.
	Scrubber *scrub.Scrubber

	whole providers.Body
	zip   *archive.Zip
}

// Close releases the archive.
func (f *Files) Close() {
	if f.whole != nil {
		_ = f.whole.Close()
	}
}

// openWhole leaves zip nil for a single file.
func (f *Files) openWhole(ctx context.Context, wanted providers.Ref) (err error) {
	if f.whole == nil {
		if f.whole, err = f.Source.Open(ctx, f.File.Key()); err != nil {
			return err
		}
	}
	if f.zip == nil && (f.Member != nil || text.IsZip(f.head())) {
		f.zip, err = archive.OpenBody(f.whole, f.Root)
	}
	return archive.Blame(wanted, err)
}

// head leaves an error to the reading that follows.
func (f *Files) head() []byte {
	head, _ := bufio.NewReader(logtext.Decode(providers.NewReader(f.whole))).Peek(512)
	return bytes.TrimSpace(head)
}

// ReportPaths lists the files that may be test reports, even with an error. A single file's path is its name.
func (f *Files) ReportPaths(ctx context.Context) ([]string, error) {
	if f.Paths != nil {
		return f.Paths, nil
	}
	ctx, wanted := f.capped(ctx), f.File
	if f.Member != nil {
		wanted = f.Catalog
		if paths, err := f.reportsInCatalog(ctx); !providers.IsKind(err, providers.NotInSnapshot) {
			return paths, archive.Blame(wanted, err)
		}
	}
	switch err := f.openWhole(ctx, wanted); {
	case err != nil:
		return nil, err
	case f.zip != nil:
		paths, err := f.reportsAmong(f.zip.Members(), wanted)
		return paths, archive.Blame(wanted, err)
	case bytes.IndexAny(f.head(), "<{") != 0:
		return nil, wanted.Errorf(providers.InvalidResponse, "%s is neither a zip nor a test report", wanted.Key())
	}
	return []string{f.Name}, nil
}

// capped ends the download of an archive that is too large, since not every kind declares its size.
func (f *Files) capped(ctx context.Context) context.Context {
	var received atomic.Int64
	return providers.WithMeter(ctx, func(key providers.Key, chunk int64) error {
		if key != f.File.Key() || f.Bytes > 0 || received.Add(chunk) <= maxArchiveBytes {
			return nil
		}
		return f.File.Errorf(providers.InvalidResponse, "logs stand in for the artifact %s, which is larger than %d MiB", f.Name, maxArchiveBytes>>20)
	})
}

func (f *Files) reportsInCatalog(ctx context.Context) ([]string, error) {
	catalog, err := f.Source.Open(ctx, f.Catalog.Key())
	if err != nil {
		return nil, err
	}
	defer catalog.Close()
	_, members, err := archive.ReadCatalog(providers.NewReader(catalog))
	if err != nil {
		return nil, err
	}
	return f.reportsAmong(members, f.Catalog)
}

func (f *Files) reportsAmong(members iter.Seq2[archive.Member, error], list providers.Ref) (paths []string, refused error) {
	for member, err := range members {
		switch {
		case err != nil:
			return paths, err
		case !reportFile().MatchString(member.Path):
		case member.Refused != "":
			refused = cmp.Or(refused, member.Err())
		case len(paths) == maxArchiveReports:
			return paths, list.Errorf(providers.InvalidResponse, "only the first %d reports in the artifact %s were read", maxArchiveReports, f.Name)
		default:
			paths = append(paths, member.Path)
		}
	}
	return paths, refused
}

// Read streams one file to read.
func (f *Files) Read(ctx context.Context, path string, read func(io.Reader) error) error {
	wanted := f.File
	var miss error
	if f.Member != nil {
		wanted = f.Member(path)
		if miss = f.readHeld(ctx, wanted, read); !providers.IsKind(miss, providers.NotInSnapshot) || f.Paths != nil {
			return archive.Blame(wanted, miss)
		}
	}
	switch err := f.openWhole(ctx, wanted); {
	case providers.IsKind(err, providers.NotInSnapshot):
		return cmp.Or(miss, err)
	case err != nil:
		return err
	case f.zip != nil:
		return archive.Blame(wanted, f.readMember(path, read))
	case path != f.Name:
		return errors.New("the artifact is a single file; give its name as memberPath")
	}
	return read(providers.NewReader(f.whole))
}

func (f *Files) readHeld(ctx context.Context, member providers.Ref, read func(io.Reader) error) error {
	body, err := f.Source.Open(ctx, member.Key())
	if err != nil {
		return err
	}
	defer body.Close()
	return read(providers.NewReader(body))
}

// readMember decodes and scrubs a file, as one that was collected by itself has been.
func (f *Files) readMember(path string, read func(io.Reader) error) error {
	raw, _, err := f.zip.Extract(path)
	if err != nil {
		return err
	}
	scrubbed, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, err := f.Scrubber.Copy(writer, raw)
		writer.CloseWithError(err)
	}()
	err = read(scrubbed)
	scrubbed.Close()
	<-done
	return err
}

// EachReport visits the files that may be test reports. It returns the first failure, having read all that it could.
func (f *Files) EachReport(ctx context.Context, visit func(path string, file io.Reader) error) error {
	paths, firstErr := f.ReportPaths(ctx)
	for _, path := range paths {
		err := f.Read(ctx, path, func(file io.Reader) error { return visit(path, file) })
		// These two are about the one file, and any other would only repeat for the rest.
		if err != nil && !providers.IsKind(err, providers.NotInSnapshot) && !providers.IsKind(err, providers.InvalidResponse) {
			return err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}
