package providers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxTimeBytes = 100

// lazyRegexp compiles on first use, so that a command which needs none starts sooner.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// dateAndClock splits an upper-case time into its date, clock and zone.
	dateAndClock = lazyRegexp(`^(.+?)(?:(?:T|,? )(\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?|\d{6})( ?[AP]M)?)?( ?(?:Z|UTC|GMT))?$`)
	zoneOffset   = lazyRegexp(`^(.+(?:\d:\d\d|T\d{6})(?:[.,]\d+)?(?: ?[AP]M)?) ?(?:UTC|GMT)?([+-]\d\d)(?::?(\d\d))?$`)
	weekday      = lazyRegexp(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? `)
	separators   = lazyRegexp(`[-/., ]+`)

	dateLayouts = []string{
		"2006 1 2", "20060102", "2 1 2006", "1 2 2006", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "150405", "3:04:05PM", "3:04PM"}

	errSpelling = errors.New("is not a time that hlx can read")
)

// ParseMinTime reads the start of a range. A time without a zone is UTC, and a blank is no bound.
func ParseMinTime(text string) (Time, error) { return parseBound(text, 0) }

// ParseMaxTime reads the end of a range. The end is inclusive, so a date alone means the last moment of that day.
func ParseMaxTime(text string) (Time, error) {
	return parseBound(text, 24*time.Hour-100*time.Nanosecond)
}

func parseBound(text string, intoDay time.Duration) (Time, error) {
	tidy := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if tidy == "" {
		return Time{}, nil
	}
	at, err := parseTime(weekday().ReplaceAllString(tidy, ""), intoDay)
	if err != nil {
		return Time{}, fmt.Errorf("%.60q %w; write it like 2026-01-31 or 2026-01-31T14:00:00Z", text, err)
	}
	return Time{Time: at}, nil
}

func parseTime(text string, intoDay time.Duration) (time.Time, error) {
	zone := "+00:00"
	if parts := zoneOffset().FindStringSubmatch(text); parts != nil {
		text, zone = parts[1], parts[2]+":"+(parts[3] + "00")[:2]
	}
	parts := dateAndClock().FindStringSubmatch(text)
	if parts == nil || len(text) > maxTimeBytes {
		return time.Time{}, errSpelling
	}
	date, err := parseDate(parts[1])
	if err != nil || parts[2] == "" {
		return date.Add(intoDay), err
	}
	for _, layout := range clockLayouts {
		whole := date.Format(time.DateOnly) + " " + parts[2] + strings.TrimSpace(parts[3]) + " " + zone
		if at, err := time.Parse(time.DateOnly+" "+layout+" -07:00", whole); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, errSpelling
}

// parseDate takes any spelling that can mean only one day.
func parseDate(text string) (date time.Time, err error) {
	text, err = separators().ReplaceAllString(text, " "), errSpelling
	for _, layout := range dateLayouts {
		reading, failure := time.Parse(layout, text)
		switch {
		case failure != nil:
		case err == nil && !reading.Equal(date):
			return date, fmt.Errorf("could be %s or %s", date.Format(time.DateOnly), reading.Format(time.DateOnly))
		default:
			date, err = reading, nil
		}
	}
	return date, err
}

const (
	day       = 24 * time.Hour
	maxWindow = 3650 * day
)

var windowParts = lazyRegexp(`^(?:(\d{1,4})w)?(?:(\d{1,5})d)?(.*)$`)

// ParseWindow reads a query's "last": a Go duration, which weeks and days may precede.
func ParseWindow(text string) (time.Duration, error) {
	if parts := windowParts().FindStringSubmatch(text); parts != nil {
		weeks, _ := strconv.Atoi(parts[1]) // A part that is absent counts as 0.
		days, _ := strconv.Atoi(parts[2])
		rest, err := time.ParseDuration(cmp.Or(parts[3], "0"))
		days += 7 * weeks
		if err == nil && rest >= 0 && rest <= maxWindow && days <= int(maxWindow/day) {
			if window := time.Duration(days)*day + rest; window >= time.Second && window <= maxWindow {
				return window, nil
			}
		}
	}
	return 0, fmt.Errorf("last is %.80q; give a length of time between 1s and 3650d, such as 90m, 24h, 7d or 2w", text)
}
