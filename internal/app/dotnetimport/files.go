package dotnetimport

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/hlx/hlx/internal/storage/archive"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/scrub"
	"github.com/hlx/hlx/providers/helix"
)

// descriptor is the value beside a downloaded file.
type descriptor struct {
	MemberPath, SHA256 string
	Bytes              int64
}

// keepFile streams a row's file. wantHash is empty where none was recorded.
func (c *converter) keepFile(ctx context.Context, i *item, wantHash string) error {
	file, err := c.db.openFile(i.file)
	if errors.Is(err, fs.ErrNotExist) {
		return lossFile
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() != i.fileBytes {
		return lossFile
	}
	hash := sha256.New()
	body, err := c.stage(i.ref(), i.at, io.TeeReader(file, hash), func(dst io.Writer, src io.Reader) (scrub.Counts, error) {
		if i.class == helix.ClassConsole {
			return c.scrubber.Copy(dst, src)
		}
		return archive.Scrubber{Text: c.scrubber}.Copy(ctx, dst, src)
	})
	if err != nil {
		return err
	}
	if wantHash != "" && !strings.EqualFold(wantHash, hex.EncodeToString(hash.Sum(nil))) {
		return lossFile
	}
	return c.keep(body)
}

func (c *converter) download(ctx context.Context, i *item) error {
	if !i.hasData() {
		return c.failure(ctx, i)
	}
	var about descriptor
	if _, err := c.db.decode(ctx, i.row, &about); err != nil {
		return err
	}
	if i.file == "" || about.Bytes != i.fileBytes {
		return lossFile
	}
	return c.keepFile(ctx, i, about.SHA256)
}

// member finds the path that a key holds only the hash of, in the descriptor or else a catalogue.
func (c *converter) member(ctx context.Context, i *item) error {
	if i.valueID.Valid {
		var about descriptor
		if _, err := c.db.decode(ctx, i.row, &about); err != nil {
			return err
		}
		c.members[text.SHA256([]byte(about.MemberPath))] = about.MemberPath
	}
	i.ids.MemberPath = c.members[strings.ToLower(i.parts["member"])]
	if i.ids.MemberPath == "" || archive.ValidatePath(i.ids.MemberPath) != nil {
		return lossName
	}
	return c.download(ctx, i)
}

func (c *converter) catalog(ctx context.Context, i *item) error {
	if !i.hasData() {
		return c.failure(ctx, i)
	}
	var listed struct {
		Members []struct {
			MemberPath   string
			Bytes, CRC32 int64
		}
		Source struct{ ArchiveBytes int64 }
	}
	if _, err := c.db.decode(ctx, i.row, &listed); err != nil {
		return err
	} else if listed.Members == nil {
		return lossDamaged
	}
	var raw bytes.Buffer
	lines := json.NewEncoder(&raw)
	lines.SetEscapeHTML(false)
	// Neither type can fail to encode.
	_ = lines.Encode(archive.CatalogHeader{ArchiveBytes: listed.Source.ArchiveBytes, Members: len(listed.Members)})
	for _, m := range listed.Members {
		member := archive.Member{Path: m.MemberPath[:min(len(m.MemberPath), archive.MaxPathBytes)], Bytes: m.Bytes, CRC32: uint32(m.CRC32)}
		if archive.ValidatePath(m.MemberPath) != nil {
			member.Refused = "its path is unsafe"
		}
		c.members[text.SHA256([]byte(m.MemberPath))] = m.MemberPath
		_ = lines.Encode(member)
	}
	return c.keepText(i.ref(), i.at, raw.Bytes())
}
