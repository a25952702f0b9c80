package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hlx/hlx/internal/app/online"
	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/internal/tools/transcript"
)

func transcriptFlag() cli.Flag {
	return optionalPath("transcript", "append a JSON line for each call to `FILE`", "$"+settings.TranscriptVariable)
}

// transcribed makes work record its calls, if a transcript is wanted.
func transcribed(c *cli.Context, s settings.Settings, work func(*tools.Env) error) func(*tools.Env) error {
	path := cmp.Or(inherited(c, "transcript"), s.Transcript)
	if path == "" {
		return work
	}
	return func(env *tools.Env) error {
		if s.Snapshot != "" && fileio.Inside(path, s.Snapshot) {
			return fmt.Errorf("--transcript: %s lies inside the snapshot, which never changes; name a file outside it", path)
		}
		writer, err := transcript.Append(path, online.Secrets(os.Getenv))
		if err != nil {
			return fmt.Errorf("--transcript: %w", err)
		}
		env.Intercept = writer.Intercept
		return cmp.Or(work(env), writer.Close())
	}
}

// mirroring puts a command in the transcript even if it streams its answer and so calls no tool. The transcript holds
// calls that can be made again, so the tool that the command mirrors is then called too.
func mirroring(c *cli.Context, tool tools.Tool, args tools.Args, work func(*tools.Env) error) func(*tools.Env) error {
	return func(env *tools.Env) error {
		record, called := env.Intercept, false
		if record == nil || tool.Writes() {
			return work(env)
		}
		var recordErr error
		env.Intercept = func(ctx context.Context, tool tools.Tool, env *tools.Env, args tools.Args) (any, error) {
			called = true
			return record(ctx, tool, env, args)
		}
		err := work(env)
		if !called && c.Err() == nil {
			// The command has given the answer or the failure already.
			if _, failure := tool.Call(c.Context, env, args); errors.Is(failure, transcript.ErrNotRecorded) {
				recordErr = failure
			}
		}
		return cmp.Or(recordErr, err)
	}
}
