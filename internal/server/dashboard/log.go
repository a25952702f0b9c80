package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/text/logtext"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	linesPerPage = 500
	linesBefore  = 100
	maxLineBytes = 2048
)

type logView struct {
	providers.Entry
	// Build is the address of the build that it belongs to, if that is known.
	Name, Build string
	// Unnamed is the failure to read what is held, and would name it.
	Unnamed  string
	Rows     []logLine
	From, To int64
	// Target is the line that was asked for, and Beyond says that the log ends before it.
	Target         int64
	Beyond         bool
	Previous, Next string
}

type logLine struct {
	Number           int64
	Time, Text, Tone string
	// Clipped counts the bytes after Text, and Redraw is what a terminal would have left of them.
	Clipped int64
	Redraw  string
}

// openLog accepts only the keys of logs, with names that the tools would accept.
func openLog(r *http.Request, env *tools.Env) (log providers.Indexed, _ providers.Body, _ error) {
	key, err := providers.ParseKey(r.URL.Query().Get("key"))
	if err == nil {
		log, err = indexOf(env).Resolve(key)
	}
	climbs := slices.ContainsFunc(key.Segments(), func(name string) bool { return name == "." || name == ".." })
	if err != nil || !log.Class.Is(providers.RoleLog) || climbs {
		return log, nil, badRequest(errors.New("this is not the key of a log; follow a link from a build or a search"))
	}
	if err := env.Providers.Validate(log.Ref); err != nil {
		return log, nil, badRequest(err)
	}
	body, err := env.Source.Open(r.Context(), key)
	return log, body, err
}

func sendRawLog(w http.ResponseWriter, r *http.Request, env *tools.Env) error {
	_, body, err := openLog(r, env)
	if err != nil {
		return err
	}
	defer body.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	name := "log.txt"
	if body.Entry().Shortfall != nil {
		name = "log-incomplete.txt"
	}
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	http.ServeContent(w, r, "", time.Time{}, providers.NewReader(body))
	return nil
}

func logPage(r *http.Request, env *tools.Env) (page, error) {
	ref, body, err := openLog(r, env)
	if err != nil {
		return page{}, err
	}
	defer body.Close()
	v := &logView{Entry: body.Entry()}
	v.Key = ref.Key()
	if err := v.place(r.URL.Query().Get("line"), r.URL.Query().Get("from")); err != nil {
		return page{}, err
	}
	if v.Rows, err = readLines(body, v.From, v.To); err != nil {
		return page{}, err
	}
	v.name(r.Context(), env, ref)
	return page{Template: "log", Title: v.Name, Body: v}, nil
}

// place chooses the lines: those around one, or the last, or those from one on.
func (v *logView) place(line, from string) (err error) {
	lastPage := max(v.Lines-linesPerPage+1, 1)
	switch v.From = 1; {
	case line == "end":
		v.From = lastPage
	case line != "":
		v.Target, err = lineNumber(line)
		v.From, v.Beyond = min(max(v.Target-linesBefore, 1), lastPage), v.Target > v.Lines
	case from != "":
		v.From, err = lineNumber(from)
		v.From = min(v.From, max(v.Lines, 1))
	}
	v.To = min(v.From+linesPerPage-1, v.Lines)
	if v.From > 1 {
		v.Previous = link("log", "key", string(v.Key), "from", fmt.Sprint(max(v.From-linesPerPage, 1)))
	}
	if v.To < v.Lines {
		v.Next = link("log", "key", string(v.Key), "from", fmt.Sprint(v.To+1))
	}
	return err
}

func lineNumber(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(text), ",", ""), 10, 64)
	if err != nil || n < 1 {
		return 0, badRequest(fmt.Errorf("%.40q is not a line; give a number from 1, or end", text))
	}
	return n, nil
}

func readLines(body providers.Body, from, to int64) (lines []logLine, _ error) {
	for stored, err := range tools.LogLines(body, from) {
		if err != nil {
			return nil, err
		}
		line := lineOf(stored.Number, string(text.First(stored.Head, maxLineBytes)))
		if len(stored.Head) > maxLineBytes {
			line.Clipped, line.Redraw = stored.Size-maxLineBytes, logtext.Clean(string(text.First(stored.Redraw, maxLineBytes)))
		}
		if lines = append(lines, line); stored.Number >= to {
			break
		}
	}
	return lines, nil
}

func lineOf(number int64, raw string) logLine {
	raw = strings.TrimRight(strings.TrimPrefix(raw, "\ufeff"), "\r\n")
	text := logtext.StripTimestamp(raw)
	line := logLine{Number: number, Text: logtext.Clean(text)}
	if stamp := raw[:len(raw)-len(text)]; len(stamp) >= len("2006-01-02T15:04:05") {
		line.Time = stamp[11:19]
	}
	switch command, _, _ := strings.Cut(line.Text, "]"); command {
	case "##[error":
		line.Tone = toneBad
	case "##[warning":
		line.Tone = toneWarn
	case "##[section", "##[group":
		line.Tone = "heading"
	}
	return line
}

// name uses what is at hand. A log is worth showing without a name.
func (v *logView) name(ctx context.Context, env *tools.Env, log providers.Indexed) {
	switch {
	case log.WorkItem != "":
		v.Name = label("Console of " + log.WorkItem)
		return
	case log.NamedRun() == "" && log.Owner() != "":
		v.Name = label("Job " + path.Base(string(log.Owner())))
	default:
		v.Name = label("Log " + path.Base(string(log.Key())))
	}
	key, _ := log.Run(ctx)
	record, unknown := indexOf(env).Resolve(key)
	if unknown != nil {
		return
	}
	run := providers.Holding{Record: record.Ref}
	for entry, err := range env.Catalog.List(ctx, key) {
		if err == nil && entry.Failure == nil {
			run.Entries = append(run.Entries, entry)
		}
	}
	names, _ := log.Index.Logs(ctx, run, func(err error) error {
		if err != nil {
			v.Unnamed = problemOf(err).Message
		}
		return nil
	})
	heading, _ := log.Index.Describe(ctx, record.Ref)
	v.Name, v.Build = cmp.Or(label(strings.Join(names[log.Key()].Path, " › ")), v.Name), heading.URL
}
