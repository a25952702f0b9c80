package filetools_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hlx/hlx/internal/testkit/simci"
	"github.com/hlx/hlx/internal/testkit/testenv"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers/azdo/tools/filetools"
)

func oneOf[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

// readAll follows next to the end, passing each result through JSON as a client gets it.
func (f fixture) readAll(next *tools.Action) (payload string, usedBase64 bool) {
	f.Helper()
	for next != nil {
		var chunk filetools.ReadEvidenceOutput
		must(0, json.Unmarshal(must(tools.Marshal(must(f.follow(*next)))), &chunk))
		var data string
		if chunk.Text != nil {
			data = *chunk.Text
		} else if chunk.Data != nil {
			data, usedBase64 = string(must(base64.StdEncoding.DecodeString(*chunk.Data))), true
		}
		if chunk.OffsetBytes != int64(len(payload)) || chunk.ReturnedBytes != len(data) || chunk.RangeComplete != (chunk.Next == nil) {
			f.Fatalf("after %d bytes: %+v", len(payload), chunk)
		}
		payload, next = payload+data, chunk.Next
	}
	return payload, usedBase64
}

func TestFollowingNextReproducesAPayload(t *testing.T) {
	f, random := newFixture(t, nil), rand.New(rand.NewPCG(5, 6))
	for range testenv.Size(120, 40) {
		pieces := []string{"a", "plain words ", "é", "世", "😀", "\ufffd", "\u2028", "\"", "\\", "<", "\x00", "\r\n"}
		if random.IntN(3) == 0 {
			pieces = append(pieces, "\xff", "\xe4\xb8")
		}
		length := oneOf(random, 1, 2, 5, 700, 2048, 1<<40)
		want := "."
		for range random.IntN(min(length*20, 5000)) {
			want += oneOf(random, pieces...)
		}
		mediaType, encoding := oneOf(random, "text/plain", "application/json; charset=utf-8", "application/zip"), oneOf(random, "auto", "auto", "utf8", "base64")
		got, usedBase64 := f.readAll(new(action(filetools.ReadEvidenceTool, fmt.Sprintf(`"evidenceId":%q,"lengthBytes":%d,"encoding":%q,"maxResponseBytes":%d`,
			f.publish(mediaType, want), length, encoding, oneOf(random, 0, 9000, 12288, 1<<20)))))
		asText := encoding == "utf8" || encoding == "auto" && mediaType != "application/zip"
		if got != want || usedBase64 == (asText && utf8.ValidString(want)) {
			t.Fatalf("%s as %s by %d: got %d of %d bytes, base64 %t", mediaType, encoding, length, len(got), len(want), usedBase64)
		}
	}
}

func TestReadingAtTheEdges(t *testing.T) {
	f := newFixture(t, nil)
	read := func(id, fields string) (filetools.ReadEvidenceOutput, error) {
		result, err := f.follow(action(filetools.ReadEvidenceTool, fmt.Sprintf(`"evidenceId":%q,%s`, id, fields)))
		out, _ := result.(filetools.ReadEvidenceOutput)
		return out, err
	}
	text := f.publish("text/plain", "é")
	for _, offset := range []string{"2", "9223372036854775807"} {
		if out, err := read(text, `"offsetBytes":`+offset); err != nil || *out.Text != "" || out.Next != nil {
			t.Errorf("past the end: %+v, %v", out, err)
		}
	}
	if _, err := read(text, `"offsetBytes":1,"encoding":"utf8"`); err == nil {
		t.Error("half a character was read as text")
	}
	if out := must(read(f.publish("application/zip", "PK"), "")); out.Data != nil || out.ReturnedBytes != 0 || string(out.Next.Arguments["encoding"]) != `"base64"` {
		t.Errorf("binary: %+v", out)
	}
}

// keysOf lists the rows and members that a report leads to, by pages where it has them and else by its file.
func (f fixture) keysOf(call tools.Action, followed map[string]int) []string {
	out := f.report(call)
	if len(out.Results) == 0 && out.Continuation != nil {
		followed["continuation"]++
		offset, memberOffset := out.Offset, 0
		_ = json.Unmarshal(call.Arguments["memberOffset"], &memberOffset)
		text, _ := f.readAll(out.Continuation)
		out = filetools.DownloadOutput{}
		must(0, json.Unmarshal([]byte(text), &out))
		out.Results = out.Results[offset:]
		out.Results[0].Members = out.Results[0].Members[memberOffset:]
	}
	var keys []string
	for _, row := range out.Results {
		keys = append(keys, fmt.Sprint(row.ArtifactID))
		for _, member := range row.Members {
			keys = append(keys, member.MemberPath)
		}
		if row.MemberNext != nil {
			followed["memberNext"]++
			keys = append(keys, f.keysOf(row.MemberNext.Action, followed)[1:]...)
		}
	}
	if out.Next != nil {
		followed["next"]++
		keys = append(keys, f.keysOf(out.Next.Action, followed)...)
	}
	return keys
}

func TestFollowingEveryLinkReproducesAReport(t *testing.T) {
	random, followed := rand.New(rand.NewPCG(7, 8)), map[string]int{}
	for range 5 {
		var artifacts []simci.Artifact
		var want []string
		for id := range int64(1 + random.IntN(4)) {
			// Names repeat, as after a re-run.
			artifact := simci.Artifact{ID: id + 1, Name: oneOf(random, "Logs", "Logs", `Logs "é" <&>`)}
			want = append(want, fmt.Sprint(artifact.ID))
			for i := range random.IntN(6) {
				path := fmt.Sprint(strings.Repeat("世/", oneOf(random, 0, 0, 1, 60)), i, ".log")
				artifact.Members, want = append(artifact.Members, member(path, path)), append(want, path)
			}
			artifacts = append(artifacts, artifact)
		}
		f := newFixture(t, artifacts)
		for range 6 {
			fields := fmt.Sprintf(`"pattern":"*","memberPattern":"**","limit":%d,"memberLimit":%d,"maxResponseBytes":%d,%s`,
				oneOf(random, 1, 1, 2, 10), oneOf(random, 1, 2, 1<<40), oneOf(random, 1, 12288, 16384, 16384),
				oneOf(random, "", "", "", `"all":true`, `"allMembers":true`, `"delivery":"chunked"`, `"maxFileBytes":8`))
			if got := f.keysOf(artifactsCall(fields), followed); !slices.Equal(got, want) {
				t.Fatalf("%s\n got %q\nwant %q", fields, got, want)
			}
		}
	}
	if len(followed) != 3 {
		t.Errorf("the cases followed only %v", followed)
	}
}

func TestTheLongestArgumentsStillFitTheSmallestBudget(t *testing.T) {
	f := newFixture(t, []simci.Artifact{{ID: 1, Name: strings.Repeat(`"`, 300), Expired: true}})
	out := f.artifacts(fmt.Sprintf(`"all":true,"memberPattern":%q,"maxResponseBytes":1`, strings.Repeat("<", 2048)))
	if out.OK || out.Continuation == nil || whole(out).Recovery == nil {
		t.Errorf("%+v", out)
	}
}
