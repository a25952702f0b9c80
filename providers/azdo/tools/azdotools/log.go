package azdotools

import (
	"context"
	"fmt"
	"io"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

// LogInput is the input of azdo_log.
type LogInput struct {
	BuildParam
	LogID     int64  `json:"logId" required:"true" min:"1"`
	TailLines *int64 `json:"tailLines" default:"500" doc:"Last lines to return; 0 for all"`
}

// Log handles azdo_log.
func Log(ctx context.Context, env *tools.Env, in LogInput) (tools.Text, error) {
	log, err := openLog(ctx, env, in.BuildParam, in.LogID)
	if err != nil {
		return "", err
	}
	defer log.Close()
	return tools.TailText(log, in.TailLines,
		fmt.Sprintf("azdo_search_log searches the whole log, and `hlx azdo log <build> %d --full` prints it.", in.LogID))
}

// WriteLog streams what Log returns, with no limit on its size. The gaps have what the provider left out.
func WriteLog(ctx context.Context, env *tools.Env, in LogInput, dst io.Writer) (gaps tools.Gaps, err error) {
	log, err := openLog(ctx, env, in.BuildParam, in.LogID)
	if err != nil {
		return gaps, err
	}
	defer log.Close()
	gaps.Add(log.Entry().Shortfall)
	return gaps, tools.WriteTail(ctx, dst, log, in.TailLines)
}

func openLog(ctx context.Context, env *tools.Env, build BuildParam, logID int64) (providers.Body, error) {
	reader, err := build.Reader(env)
	if err != nil {
		return nil, err
	}
	return reader.Log(ctx, logID)
}
