package daemon

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/internal/config/settings"
	"github.com/hlx/hlx/internal/text"
)

const maxValueBytes = 4096

var (
	wholeNumber = text.LazyRegexp(`^(\d+)(?:\.00?)?$`)
	sizeParts   = text.LazyRegexp(`^(\d+(?:\.\d+)?) ?(?:([kmgt])(i?))?(?:b|bytes?)?$`)
	variable    = text.LazyRegexp(`^\$|\$[{(]|^%\w+%`)
)

// scalar reads a value as it was written, whatever type YAML would give it. A bad one leaves the default in place.
func scalar[T any](to *T, parse func(string) (T, error)) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		text, err := textOf(node)
		if err != nil {
			return err
		}
		value, err := parse(text)
		if err == nil {
			*to = value
		}
		return err
	}
}

func textOf(node *yaml.Node) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", errors.New("give one text or number here")
	case len(node.Value) > maxValueBytes:
		return "", fmt.Errorf("it is past the limit of %d bytes for a value", maxValueBytes)
	}
	return strings.TrimSpace(node.Value), nil
}

// commaList reads a list, or the comma list that a flag would take.
func commaList[T any](to *T, parse func(string) (T, error)) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		var texts []string
		for _, item := range items(node) {
			text, err := textOf(item)
			if err != nil {
				return err
			}
			texts = append(texts, text)
		}
		return scalar(to, parse)(&yaml.Node{Kind: yaml.ScalarNode, Value: strings.Join(texts, ",")})
	}
}

func textInto(to *string) func(*yaml.Node) error {
	return scalar(to, func(written string) (string, error) { return written, nil })
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

func parseCount[T int | int64](text string) (T, error) {
	if parts := wholeNumber().FindStringSubmatch(strings.ReplaceAll(text, "_", "")); parts != nil {
		if n, err := strconv.ParseInt(parts[1], 10, 32); err == nil && n > 0 {
			return T(n), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a whole number from 1 to %d, in plain digits", text, math.MaxInt32)
}

// parseSize reads bytes, with MB as a power of 1000 and MiB of 1024.
func parseSize(text string) (int64, error) {
	if parts := sizeParts().FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, "_", ""))); parts != nil {
		size, _ := strconv.ParseFloat(parts[1], 64)
		if base := 1000.0; parts[2] != "" {
			if parts[3] != "" {
				base = 1024
			}
			size *= math.Pow(base, float64(1+strings.Index("kmgt", parts[2])))
		} else if !wholeNumber().MatchString(parts[1]) {
			size = 0
		}
		if size >= 1 && size < 1<<60 {
			return int64(math.Round(size)), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a size above 0; write one like 500MB, 1.5GB or 2GiB", text)
}

func parseSpan(text string) (time.Duration, error) {
	span, err := settings.ParseDuration(text)
	if err == nil && span == 0 {
		err = errors.New("it must be longer than 0; leave it out for the default")
	}
	return span, err
}

func (r *reader) parsePath(path string) (string, error) {
	switch {
	case path == "" || strings.ContainsFunc(path, unicode.IsControl):
		return "", fmt.Errorf("%.80q is not a path; put one that has backslashes in single quotes", path)
	case variable().MatchString(path):
		return "", fmt.Errorf("%.80q has a variable, and none is expanded here; write the path out", path)
	case strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	}
	return filepath.Join(r.dir, path), nil
}
