package disk

import (
	"context"
	"errors"
	"io"

	"github.com/hlx/hlx/providers/folder"
)

// Walk gives read each log and report of the folder, zip or file at a path, in the order and within the limits of a
// listing. It returns every other entry with the reason, among them those that read fails on.
func Walk(ctx context.Context, path string, read func(path string, content io.Reader) error) (unread []folder.File, _ error) {
	from, err := open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer from.Close()
	all, err := namesIn(from)
	if err != nil {
		return nil, err
	}
	if at := aboutIn(from, all); at >= 0 {
		note(&all[at], skipped("it describes the run"))
	}
	if err := examineAll(ctx, from, all); err != nil {
		return nil, err
	}
	for _, file := range all {
		if file.Digest != "" {
			note(&file, readListed(ctx, from, file, read))
		}
		if file.Digest == "" {
			unread = append(unread, file)
		}
	}
	return unread, ctx.Err()
}

func readListed(ctx context.Context, from files, file folder.File, read func(string, io.Reader) error) error {
	content, err := openText(ctx, from, file.Path)
	if err != nil {
		return err
	}
	return errors.Join(read(file.Path, io.LimitReader(content, file.Bytes)), content.Close())
}

// HoldsFiles reports whether a path is a folder or a zip. It reads nothing from a pipe.
func HoldsFiles(path string) bool {
	from, err := open(path)
	if err != nil {
		return errors.As(err, new(damagedZip))
	}
	defer from.Close()
	_, isFile := from.(single)
	return !isFile
}

// damagedZip marks the error of a file that only starts as a zip does.
type damagedZip struct{ error }

func (d damagedZip) Unwrap() error { return d.error }
