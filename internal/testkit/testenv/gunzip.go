package testenv

import (
	"compress/gzip"
	"io"
	"os"
	"testing"
)

// Gunzip returns the text of a .gz file, such as a log of the corpus.
func Gunzip(t testing.TB, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
