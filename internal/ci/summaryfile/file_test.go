package summaryfile

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/hlx/hlx/providers"
)

func FuzzOpenFile(f *testing.F) {
	var sound bytes.Buffer
	w := newWriter(&sound)
	if err := w.add(head{key: "folder/a"}, []byte(`{"Partial":true}`)); err != nil {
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
		for _, h := range opened.heads {
			if encoded, err := (row{h, opened}).encodedDetail(); err == nil && int64(len(encoded)) != h.bytes {
				t.Errorf("a detail of %d bytes came as %d", h.bytes, len(encoded))
			}
		}
	})
}

// A field that is added to the model must be added to a head too.
func TestAHeadKeepsEveryFieldOfARun(t *testing.T) {
	full := head{key: "a", remembered: "[]", inputs: "b\n", offset: 1, bytes: 2}
	setAll(t, reflect.ValueOf(&full.run).Elem(), new(0))
	heads, err := decodeHeads(string(full.encode()) + string(head{}.encode()))
	if want := []*head{&full, {}}; err != nil || !reflect.DeepEqual(heads, want) {
		t.Errorf("got %+v, %v, want %+v", heads, err, want)
	}
}

func setAll(t *testing.T, fields reflect.Value, count *int) {
	for field, value := range fields.Fields() {
		switch *count++; {
		case field.Name == "More": // A summary has none.
		case field.Type == reflect.TypeFor[providers.Time]():
			value.Set(reflect.ValueOf(providers.Time{Time: time.Unix(int64(*count), 7).UTC()}))
		case value.Kind() == reflect.Struct:
			setAll(t, value, count)
		case value.Kind() == reflect.String:
			value.SetString(fmt.Sprint("1:\xff", *count))
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		case value.CanInt():
			value.SetInt(int64(-*count))
		default:
			t.Errorf("a head cannot hold %s", field.Name)
		}
	}
}
