package settings

import (
	"fmt"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
)

var (
	clockDuration = text.LazyRegexp(`^(?:(\d+)\.)?(\d+):([0-5]?\d):([0-5]?\d(?:\.\d+)?)$`)
	leadingDays   = text.LazyRegexp(`^(\d+(?:\.\d+)?)d(.*)$`)
)

// ParseDuration reads 90s, 1.5h, 2h30m, 7d or [d.]hh:mm:ss, in any case. A bare number other than 0 is refused: the
// .NET hlx would take it for days.
func ParseDuration(text string) (time.Duration, error) {
	days, rest := "0", strings.ToLower(strings.Join(strings.Fields(text), ""))
	if parts := clockDuration().FindStringSubmatch(rest); parts != nil {
		days, rest = "0"+parts[1], parts[2]+"h"+parts[3]+"m"+parts[4]+"s"
	} else if parts := leadingDays().FindStringSubmatch(rest); parts != nil {
		days, rest = parts[1], "0s"+parts[2]
	}
	const century = 100 * 365 * 24 * time.Hour
	daysAsHours, daysErr := time.ParseDuration(days + "h")
	within, err := time.ParseDuration(rest)
	if err != nil || daysErr != nil || within < 0 || within > century || daysAsHours > century/24 {
		return 0, fmt.Errorf("%.40q is not a duration; write one like 30s, 5m, 2h, 7d or 00:05:00", text)
	}
	return 24*daysAsHours + within, nil
}
