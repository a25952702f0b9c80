package daemon

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/robfig/cron/v3"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
)

const scheduleExamples = `write it like "*/15 * * * *", "30 2 * * mon-fri", "@daily" or "@every 10m"`

var (
	cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	zonePrefix = text.LazyRegexp(`(?i)^(?:CRON_)?TZ=(\S*) ?(.*)$`)
	zoneWord   = text.LazyRegexp(`[a-z]+`)
	// sundayAsSeven matches a day of the week that crontabs have and the library lacks, alone or ending a range.
	sundayAsSeven = text.LazyRegexp(`^(?:([0-6])-)?7$`)
)

// Schedule says when a job is due.
type Schedule struct {
	text string
	spec cron.Schedule
	zone *time.Location
}

// parseSchedule takes a nil zone for UTC, or for the one that the text names.
func parseSchedule(text string, zone *time.Location) (s Schedule, err error) {
	text = strings.Join(strings.Fields(text), " ")
	if parts := zonePrefix().FindStringSubmatch(text); parts != nil {
		if zone != nil {
			return s, errors.New("it names a zone, and so does timeZone; keep one")
		}
		if zone, err = loadZone(parts[1]); err != nil {
			return s, err
		}
		text = parts[2]
	}
	if s = (Schedule{text: strings.ToLower(text), zone: zone}); zone == nil {
		s.zone = time.UTC
	}
	if s.spec, err = parseSpec(s.text); err != nil {
		return s, fmt.Errorf("%.60q is not a schedule (%.100w); %s", text, err, scheduleExamples)
	}
	if s.Next(time.Now()).IsZero() {
		return s, fmt.Errorf("%.60q never comes; check its day and month", text)
	}
	return s, nil
}

func parseSpec(text string) (cron.Schedule, error) {
	if interval, ok := strings.CutPrefix(text, "@every "); ok {
		period, err := settings.ParseDuration(interval)
		if err != nil || period < time.Second {
			return nil, errors.New("@every needs a duration of at least 1s")
		}
		return cron.Every(period), nil
	}
	last := strings.LastIndexByte(text, ' ') + 1
	days := strings.Split(text[last:], ",")
	for i, day := range days {
		if parts := sundayAsSeven().FindStringSubmatch(day); parts != nil && parts[1] != "" {
			days[i] = parts[1] + "-6,0"
		} else if parts != nil {
			days[i] = "0"
		}
	}
	return cronParser.Parse(text[:last] + strings.Join(days, ","))
}

func loadZone(name string) (*time.Location, error) {
	capitalized := zoneWord().ReplaceAllStringFunc(strings.ToLower(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, spelling := range []string{name, strings.ToUpper(name), capitalized} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.60q is not a time zone; give an IANA name such as Europe/Berlin, or UTC or Local", name)
}

func (s Schedule) String() string { return fmt.Sprintf("%s (%s)", s.text, s.zone) }

// Next returns the first due time after a moment, in the schedule's zone. A time of day that daylight saving skips
// or repeats is due once. A schedule of every hour keeps its pace instead.
func (s Schedule) Next(after time.Time) time.Time {
	const allHours = 1<<24 - 1
	if spec, ok := s.spec.(*cron.SpecSchedule); !ok || spec.Hour&allHours == allHours {
		return s.spec.Next(after.In(s.zone))
	}
	for reading := s.spec.Next(s.reading(after)); !reading.IsZero(); reading = s.spec.Next(reading) {
		if at := s.firstReaches(reading); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// reading returns what a clock in the zone shows at a moment, as a time in UTC, where every day has every hour once.
func (s Schedule) reading(at time.Time) time.Time { return at.UTC().Add(s.offset(at)) }

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// firstReaches returns when a clock in the zone first shows a reading, or leaps over it.
func (s Schedule) firstReaches(reading time.Time) time.Time {
	const day = 24 * time.Hour
	byOldOffset, byNewOffset := reading.Add(-s.offset(reading.Add(-day))), reading.Add(-s.offset(reading.Add(day)))
	for _, at := range []time.Time{byOldOffset, byNewOffset} {
		if s.reading(at).Equal(reading) {
			return at.In(s.zone)
		}
	}
	leap, _ := byOldOffset.In(s.zone).ZoneBounds()
	return leap
}

// period returns the time between the next two runs.
func (s Schedule) period(after time.Time) time.Duration {
	next := s.Next(after)
	return s.Next(next).Sub(next)
}
