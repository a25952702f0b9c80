package daemon

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/config/allowlist"
	"github.com/hlx/hlx/internal/config/yamlfile"
	"github.com/hlx/hlx/internal/storage/oci"
	"github.com/hlx/hlx/providers"
)

const (
	maxJobs        = 500
	maxNameBytes   = 64
	defaultTimeout = time.Hour
)

// Config is a config file. docs/daemon.md describes its keys. Its paths are absolute.
type Config struct {
	// Listen is the address of /healthz and /metrics, or empty for none.
	Listen string
	// LogFormat is "text" or "json".
	LogFormat string
	// CacheDir is empty for the user's cache folder.
	CacheDir string
	// Allowed applies along with the user's own allowlists.
	Allowed []allowlist.List
	Jobs    []Job
	// Shard is the share of the file's jobs that Jobs holds.
	Shard Shard
}

// Job is a collection that recurs.
type Job struct {
	Name     string
	Schedule Schedule
	// Export is the folder of its versions.
	Export    string
	Retention Retention
	Timeout   time.Duration
	// StaleAfter is how old the last success may be. Zero allows two due times and a timeout.
	StaleAfter time.Duration
	Publish    Publication

	source source
}

// Retention bounds the versions that a job keeps. Zero is no bound.
type Retention struct {
	Count int
	Age   time.Duration
	Bytes int64
}

// Load reads a config file. Its error has a line for each thing that is wrong.
func Load(path string, known providers.Set) (Config, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return Config{}, fmt.Errorf("read the config: %w", err)
	}
	defer file.Close()
	return parseConfig(path, dir, file, known)
}

func parseConfig(name, dir string, content io.Reader, known providers.Set) (Config, error) {
	root, err := yamlfile.Parse(content)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", name, err)
	}
	r, config := &reader{dir: dir, providers: known, problems: map[problem]bool{}}, Config{LogFormat: "text"}
	lists := allowlist.Schema(r.providers.Allowlists())
	fields := []field{
		{"listen", scalar(&config.Listen, ParseListen)},
		{"logFormat", scalar(&config.LogFormat, parseLogFormat)},
		{"cacheDir", scalar(&config.CacheDir, r.parsePath)},
	}
	for _, list := range lists {
		fields = append(fields, field{list.Key, readApart})
	}
	r.mapping(root, append(fields, field{"jobs", func(list *yaml.Node) (err error) {
		config.Jobs, err = r.jobs(list)
		return err
	}}), "jobs")
	config.Allowed, err = lists.FromYAML(name, root)
	return config, errors.Join(r.err(name), err)
}

// readApart accepts a key that is read elsewhere.
func readApart(*yaml.Node) error { return nil }

func (r *reader) jobs(list *yaml.Node) (jobs []Job, err error) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > maxJobs {
		return nil, fmt.Errorf(`give a list of 1 to %d jobs, each starting with "- name:"`, maxJobs)
	}
	taken := map[[2]string]int{}
	for _, node := range list.Content {
		job, given := r.job(node)
		for key, value := range map[string]string{"name": strings.ToLower(job.Name), "export": withoutLinks(job.Export), "publish": job.Publish.Repository} {
			if line, shared := taken[[2]string{key, value}]; shared && value != "" {
				r.fail(given.of(key), fmt.Errorf("%s: the job on line %d has %q too, and each needs its own", key, line, value))
			}
			taken[[2]string{key, value}] = node.Line
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// withoutLinks leaves a folder that does not exist yet as it is. Its lock tells if it turns out to be another's.
func withoutLinks(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil && dir != "" {
		return target
	}
	return dir
}

func (r *reader) job(node *yaml.Node) (Job, lines) {
	var (
		schedule string
		zone     *time.Location
		keys     sourceKeys
		job      = Job{Timeout: defaultTimeout}
	)
	given := r.mapping(node, append([]field{
		{"name", scalar(&job.Name, parseName)},
		{"schedule", scalar(&schedule, notBlank)},
		{"timeZone", scalar(&zone, loadZone)},
		{"export", scalar(&job.Export, r.parsePath)},
		{"retention", r.retention(&job.Retention)},
		{"timeout", scalar(&job.Timeout, parseSpan)},
		{"staleAfter", scalar(&job.StaleAfter, parseSpan)},
		{"publish", scalar(&job.Publish.Repository, oci.ParseRepository)},
		{"plainHttp", scalar(&job.Publish.PlainHTTP, parseSwitch)},
	}, keys.fields()...), "name", "schedule", "export", "query")
	job.source = r.readSource(keys, given)
	if schedule != "" {
		var err error
		if job.Schedule, err = parseSchedule(schedule, zone); err != nil {
			r.fail(given.of("schedule"), fmt.Errorf("schedule: %w", err))
		}
	}
	return job, given
}

func (r *reader) retention(keep *Retention) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		r.mapping(node, []field{
			{"count", scalar(&keep.Count, parseCount)}, {"age", scalar(&keep.Age, parseSpan)}, {"bytes", scalar(&keep.Bytes, parseSize)},
		})
		return nil
	}
}

func notBlank(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is blank")
	}
	return text, nil
}

func parseName(name string) (string, error) {
	if len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%.80q must be one line of at most %d bytes", name, maxNameBytes)
	}
	return notBlank(name)
}

func parseLogFormat(format string) (string, error) {
	if format = strings.ToLower(format); format != "text" && format != "json" {
		return "", fmt.Errorf("%.40q is neither text nor json", format)
	}
	return format, nil
}

// ParseListen reads host:port. A port alone is on loopback, and a blank is no address.
func ParseListen(address string) (string, error) {
	if address = strings.TrimSpace(address); address == "" {
		return "", nil
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "127.0.0.1", address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("%.80q is not an address; write one like 127.0.0.1:9464, or :9464 for every interface", address)
	}
	return net.JoinHostPort(host, port), nil
}

// sameAs compares schedules by their text, since a zone that is loaded twice need not be equal to itself.
func (j Job) sameAs(other Job) bool {
	sameSchedule := j.Schedule.String() == other.Schedule.String()
	j.Schedule = other.Schedule
	return sameSchedule && reflect.DeepEqual(j, other)
}
