package disk

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/ci/testreport"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers/folder"
)

// Past these limits a folder is refused, since it is more likely a checkout or a home than a run.
const (
	MaxFiles = 10_000
	// MaxBytes bounds the logs and reports together, once unpacked.
	MaxBytes = 8 << 30
)

func list(ctx context.Context, from files, given folder.About) (listing folder.Listing, err error) {
	if listing.Files, err = namesIn(from); err != nil {
		return listing, err
	}
	if at := aboutIn(from, listing.Files); at >= 0 {
		if listing.About, err = readAbout(from, listing.Files[at].Path); err != nil {
			return listing, fmt.Errorf("%s: %w", folder.AboutName, err)
		}
		listing.Files = slices.Delete(listing.Files, at, at+1)
	}
	listing.About = given.Over(listing.About)
	if err := examineAll(ctx, from, listing.Files); err != nil {
		return listing, err
	}
	if !slices.ContainsFunc(listing.Files, func(file folder.File) bool { return file.Kind != folder.KindSkipped }) {
		return listing, folder.ErrEmpty
	}
	return listing, nil
}

// aboutIn returns the index of the run.json at the top, or -1. The top of a zip of one folder is that folder.
func aboutIn(from files, all []folder.File) int {
	isOutside := func(top string) bool {
		return slices.ContainsFunc(all, func(file folder.File) bool {
			return !strings.HasPrefix(file.Path, top) && !strings.HasPrefix(file.Path, "__MACOSX/")
		})
	}
	_, isZip := from.(zipped)
	return slices.IndexFunc(all, func(file folder.File) bool {
		top, name := path.Split(file.Path)
		return strings.EqualFold(name, folder.AboutName) && (top == "" || isZip && !isOutside(top))
	})
}

func examineAll(ctx context.Context, from files, all []folder.File) error {
	room := int64(MaxBytes)
	for i := range all {
		file := &all[i]
		if file.Kind == "" {
			note(file, examine(ctx, from, file, room))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if room -= file.Bytes; room < 0 {
			return fmt.Errorf("its text is past the limit of %d GiB; name the folder that holds only the run's logs", MaxBytes>>30)
		}
	}
	return nil
}

func readAbout(from files, path string) (folder.About, error) {
	const maxBytes = 1 << 20
	file, err := from.open(path)
	if err != nil {
		return folder.About{}, withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(logtext.Decode(file), maxBytes))
	if err != nil {
		return folder.About{}, withoutPath(err)
	}
	return folder.ParseAbout(data)
}

// namesIn reads no content, so that a folder past the limit is refused quickly.
func namesIn(from files) (all []folder.File, _ error) {
	for path, err := range from.entries() {
		if len(all) == MaxFiles {
			return nil, fmt.Errorf("it has more than the limit of %d files; name the folder that holds only the run's logs", MaxFiles)
		}
		file := folder.File{Path: strings.ToValidUTF8(path, "?")}
		if !utf8.ValidString(path) {
			err = errors.New("its name is not UTF-8; rename it")
		}
		note(&file, err)
		all = append(all, file)
	}
	text.Sort(all, func(a, b folder.File) int { return strings.Compare(a.Path, b.Path) })
	return all, nil
}

// note records why a file is not read, if err says so.
func note(file *folder.File, err error) {
	if err == nil {
		return
	}
	file.Kind, file.Reason, file.Digest, file.Bytes = folder.KindUnreadable, withoutPath(err).Error(), "", 0
	if errors.As(err, new(skipped)) {
		file.Kind = folder.KindSkipped
	}
}

// examine tells a file's kind by its content, and reads at most a byte more of it than there is room for.
func examine(ctx context.Context, from files, file *folder.File, room int64) error {
	content, err := openText(ctx, from, file.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	buffered := bufio.NewReaderSize(content, testreport.SniffBytes)
	head, err := buffered.Peek(testreport.SniffBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case !scrub.IsText(head[:min(len(head), scrub.SniffBytes)]):
		return skipped("it is binary")
	case testreport.Sniff(head) != "":
		file.Kind = folder.KindReport
	default:
		file.Kind = folder.KindLog
	}
	hash := sha256.New()
	file.Bytes, err = io.Copy(hash, io.LimitReader(buffered, room+1))
	file.Digest = fmt.Sprintf("%x", hash.Sum(nil))
	return err
}
