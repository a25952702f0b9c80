package timelinetools

import (
	"fmt"

	"github.com/hlx/hlx/providers"
)

// Gap is a reason that an answer is incomplete.
type Gap struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	JobID   string `json:"jobId,omitempty"`
	JobName string `json:"jobName,omitempty"`
	Count   int    `json:"count,omitempty"`
	Total   int    `json:"total,omitempty"`
	// Error is set when the gap is evidence that could not be read.
	Error *providers.Error `json:"error,omitempty"`
}

func unreadGap(code, what string, failure *providers.Error) Gap {
	return Gap{Code: code, Message: fmt.Sprintf("The %s could not be read (%s).", what, failure.Kind), Error: failure}
}
