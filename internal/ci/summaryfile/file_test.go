package summaryfile

import (
	"bytes"
	"testing"
)

func FuzzOpenFile(f *testing.F) {
	var sound bytes.Buffer
	w := newWriter(&sound)
	if err := w.add(head{Key: "folder/a"}, []byte(`{"Partial":true}`)); err != nil {
		f.Fatal(err)
	}
	if err := w.finish(); err != nil {
		f.Fatal(err)
	}
	f.Add(sound.Bytes())
	f.Add(sound.Bytes()[1:])
	f.Fuzz(func(t *testing.T, content []byte) {
		opened, err := openFile(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			if bytes.Equal(content, sound.Bytes()) {
				t.Fatal(err)
			}
			return
		}
		for i, h := range opened.heads {
			if encoded, err := (row{&opened.heads[i], opened}).encodedDetail(); err == nil && int64(len(encoded)) != h.Bytes {
				t.Errorf("a detail of %d bytes came as %d", h.Bytes, len(encoded))
			}
		}
	})
}
