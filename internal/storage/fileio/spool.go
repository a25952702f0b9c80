package fileio

import (
	"bytes"
	"io"
	"os"
)

const maxSpoolMemory = 1 << 20

// Spool holds what is written to it for reading again: the latest in memory, and the rest in a file.
type Spool struct {
	// Dir gives the folder for the file. If it is nil, the temp folder is used.
	Dir func() (string, error)

	file   *os.File
	filed  int64
	memory []byte
}

func (s *Spool) Write(data []byte) (int, error) {
	if s.memory = append(s.memory, data...); len(s.memory) <= maxSpoolMemory {
		return len(data), nil
	}
	if s.file == nil {
		if err := s.create(); err != nil {
			return 0, err
		}
	}
	n, err := s.file.Write(s.memory)
	s.filed, s.memory = s.filed+int64(n), s.memory[:0]
	return len(data), err
}

func (s *Spool) create() (err error) {
	var dir string
	if s.Dir != nil {
		if dir, err = s.Dir(); err != nil {
			return err
		}
	}
	if s.file, err = os.CreateTemp(dir, "hlx-spool-"); err == nil {
		// The bytes may not be scrubbed yet, so they must not outlast a killed process. Windows refuses this until Close.
		_ = os.Remove(s.file.Name())
	}
	return err
}

// Size counts what was written.
func (s *Spool) Size() int64 { return s.filed + int64(len(s.memory)) }

// Reader reads what was written.
func (s *Spool) Reader() *io.SectionReader { return io.NewSectionReader(s, 0, s.Size()) }

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < s.filed {
		if n, err = s.file.ReadAt(p[:min(int64(len(p)), s.filed-offset)], offset); err != nil || n == len(p) {
			return n, err
		}
	}
	rest, err := bytes.NewReader(s.memory).ReadAt(p[n:], offset+int64(n)-s.filed)
	return n + rest, err
}

// Close removes the file.
func (s *Spool) Close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}
