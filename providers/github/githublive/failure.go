package githublive

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/github"
	"github.com/hlx/hlx/providers/live"
)

// secondaryPause is what GitHub asks for when a secondary limit comes without Retry-After.
const secondaryPause = time.Minute

// explainStatus explains the statuses that mean something of their own at GitHub, and returns nil for the others.
func explainStatus(h *live.Hop, header http.Header, what string) *providers.Error {
	refused := h.Status == http.StatusForbidden || h.Status == http.StatusTooManyRequests
	switch {
	case h.Status == http.StatusGone:
		return h.Errorf(providers.NotFound, "%s. It has expired, and GitHub no longer keeps it.", what)
	case h.Status == http.StatusNotFound && h.Ref.Class == github.ClassJobLog && (!h.Trusted || h.Credential.Token != ""):
		return h.Errorf(providers.NotFound, "%s. The job is still running, never started or does not exist, or its log was deleted.", what)
	case h.Status == http.StatusUnprocessableEntity:
		return h.Errorf(providers.InvalidResponse, "%s; check the filters", what)
	case !h.Trusted && (h.Status == http.StatusForbidden || h.Status == http.StatusUnauthorized):
		return h.Errorf(providers.TransportError, "%s. GitHub's links last one minute; try again for a new one", what)
	case h.Trusted && refused:
		return explainLimit(h, header, what)
	}
	return nil
}

// explainLimit returns nil for a 403 that is a denial. A limit holds every request, as GitHub bans callers who go on.
func explainLimit(h *live.Hop, header http.Header, what string) *providers.Error {
	pause, spent := live.RetryAfter(header), header.Get("X-Ratelimit-Remaining") == "0"
	switch {
	case spent:
		pause = max(pause, untilReset(header))
	case pause > 0:
	case h.Status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(what), "rate limit"):
		pause = secondaryPause
	default:
		return nil
	}
	h.Pause(pause)
	seconds := math.Ceil(pause.Seconds())
	failure := h.Errorf(providers.RateLimited, "%s; try again in %.0f s", what, seconds)
	if failure.RetryAfterSeconds = seconds; spent && h.Credential.Token == "" {
		failure.Message += ", or set GITHUB_TOKEN for a higher limit"
	}
	return failure
}

// untilReset measures by the server's own clock.
func untilReset(header http.Header) time.Duration {
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err != nil {
		return secondaryPause
	}
	until := http.Header{"Retry-After": {time.Unix(reset, 0).UTC().Format(http.TimeFormat)}, "Date": header["Date"]}
	return max(live.RetryAfter(until), time.Second)
}
