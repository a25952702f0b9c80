package folder

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzParseAbout(f *testing.F) {
	f.Add([]byte(`{"Pipeline": " nightly ", "target_branch": "main", "result": "SUCCESS", "time": "2026-03-02", "url": "https://ci.example/1"}`))
	f.Add([]byte(`{"branch": null}`))
	f.Add([]byte(`{"result": 3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		about, err := ParseAbout(data)
		if err != nil {
			return
		}
		written, err := json.Marshal(about)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := ParseAbout(written); err != nil || again.Result != about.Result || again.Pipeline != about.Pipeline {
			t.Errorf("%s is read as %+v (%v), want %+v", written, again, err, about)
		}
	})
}

func TestParseAboutSaysWhatToMend(t *testing.T) {
	for data, want := range map[string]string{
		" \n":                                    "it is empty",
		"{\n\"branch\": \"main\",\n}":            "line 3 is not JSON",
		"{\n// nightly\n\"branch\": \"main\"\n}": "line 2 is not JSON",
		"```json\n{}\n```":                       "line 1 is not JSON",
		`["main"]`:                               "a JSON object of texts",
		`{"brnach": "main"}`:                     "the keys are pipeline, branch",
	} {
		if _, err := ParseAbout([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", data, err, want)
		}
	}
}
