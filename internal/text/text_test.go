package text_test

import (
	"testing"

	"github.com/hlx/hlx/internal/text"
)

func TestWording(t *testing.T) {
	names := []string{"buildId", "logId", "jobId"}
	for _, c := range []struct{ got, want string }{
		{text.Count(0, "job"), "0 jobs"},
		{text.Count(1, "match"), "1 match"},
		{text.Count(2, "match"), "2 matches"},
		{text.Count(2, "ingress"), "2 ingresses"},
		{text.ByteSize(1023), "1023 B"},
		{text.ByteSize(3 << 19), "1.5 MiB"},
		{text.ByteSize(1 << 50), "1024.0 TiB"},
		{text.OneLine(" a\r\n##vso[b]\t"), "a ##vso[b]"},
		{text.Join("/", "", "a", "", "b"), "a/b"},
		{text.Join(", ", text.Few(text.Map(names, text.Plural), 1)...), "buildIds, and 2 more"},
		{text.Nearest("BIULDID", names, 1), "buildId"},
		{text.Nearest("lobId", names, 2), "logId"},
		{text.Nearest("pattern", names, 2), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
