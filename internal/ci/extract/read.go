package extract

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
)

const (
	chunkBytes = 64 << 10
	// maxLineBytes is how much of a line is read as one. A longer line is read in pieces of that size, which overlap so
	// that no phrase is cut in two.
	maxLineBytes = 4 << 10
	overlapBytes = 256
	// maxJoinedBytes bounds a line that came in pieces, since it is read again with each. The next piece starts a line.
	maxJoinedBytes = 1 << 10
	// maxRegroup is how far back a line is moved to join the others of its source.
	maxRegroup = 100
)

// readLines feeds a scan with the text between line breaks. Lines share one string for each chunk read.
func readLines(ctx context.Context, r io.Reader, s *logScan) error {
	buf := make([]byte, chunkBytes)
	for held := 0; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := r.Read(buf[held:])
		data := buf[:held+n]
		fed := bytes.LastIndexByte(data, '\n') + 1
		done := fed
		switch {
		case err != nil:
			fed, done = len(data), len(data)
		case fed == 0 && len(data) == len(buf):
			fed = bytes.LastIndexByte(data, '\r') + 1
			done = fed
			if fed == 0 {
				fed, done = len(data), len(data)-overlapBytes
			}
		}
		s.feed(string(data[:fed]))
		held = copy(buf, data[done:])
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// feed takes text that ends at a line break, or in a line that is too long to wait for.
func (s *logScan) feed(text string) {
	if s.unpinned += len(text); s.unpinned > 32*chunkBytes {
		s.unpinned = 0
		s.found.unpin()
	}
	for text != "" {
		raw, rest, ended := strings.Cut(text, "\n")
		inLine := !ended && !strings.HasSuffix(raw, "\r")
		raw = strings.TrimRight(raw, "\r")
		for more := true; more; {
			var part string
			part, raw, more = strings.Cut(raw, "\r")
			s.addPart(part, more)
		}
		text, s.open, s.inLine = rest, !ended, inLine
		if ended {
			s.number++
		}
	}
}

// addPart takes what lies between two line breaks of any kind.
func (s *logScan) addPart(part string, overwritten bool) {
	goesOn := len(part) == chunkBytes
	if !s.inLine {
		s.add(withoutEscapes(firstBytes(part, maxLineBytes)), overwritten)
		if len(part) <= maxLineBytes {
			return
		}
		part = part[maxLineBytes-overlapBytes:]
	}
	s.inLine = false
	for ; len(part) > maxLineBytes; part = part[maxLineBytes-overlapBytes:] {
		s.addPiece(part[:maxLineBytes], true)
	}
	s.addPiece(part, goesOn)
}

// addPiece keeps, of a later piece of a long line, only a clear complaint. One in its last bytes is left to the next
// piece, which has the rest of it.
func (s *logScan) addPiece(piece string, goesOn bool) {
	l := logLine{body: withoutEscapes(piece)}
	s.filter.findPhrases(&l)
	if l.alarm >= 0.5 && (!goesOn || int(l.hit) < len(l.body)-overlapBytes/2) {
		s.add(complaintIn(&l), false)
	}
}

// complaintIn returns a long line from a little ahead of its most alarming phrase: from the place or the program that
// a label such as "error:" follows, or else from a few words before.
func complaintIn(l *logLine) string {
	const maxWords, maxWordBytes = 6, 200
	wordStart := func(end int) int { return strings.LastIndexAny(l.body[:end], " \t") + 1 }
	start := wordStart(int(l.hit))
	if int(l.hit)-start > maxWordBytes {
		return l.body[l.hit:]
	}
	label := strings.HasSuffix(upTo(l.body[start:], " "), ":") || isUpper(l.body[start])
	for range maxWords {
		earlier := wordStart(max(start-1, 0))
		word := l.body[earlier:start]
		if word == "" || len(word) > maxWordBytes || label && !strings.HasSuffix(word, ": ") {
			break
		}
		start = earlier
	}
	return l.body[start:]
}

// add keeps a line, unless it is progress that a carriage return overwrote.
func (s *logScan) add(text string, overwritten bool) {
	s.window = append(s.window, logLine{number: s.number + 1, order: s.order + 1})
	l := &s.window[len(s.window)-1]
	var news carrierNews
	s.carriers.strip(l, text, &news)
	if news != (carrierNews{}) {
		l = s.takeNews(l, news)
	}
	s.unfinished, l.quoted = l.quoted, trimEnd(l.quoted)
	s.recognise(l)
	if overwritten && l.marker == markerNone && l.alarm < minAlarm {
		s.window, s.order = s.window[:len(s.window)-1], l.order-1
		return
	}
	s.order = l.order
	switch {
	case l.marker == markerFailed || l.marker == markerPassed:
		blankQuotedScript(logView{s.window, len(s.window) - 1})
	case l.source != 0 && l.marker == markerNone:
		regroup(s.window[max(s.next, len(s.window)-maxRegroup):])
	}
	if len(s.window) == windowLines {
		s.examine(len(s.window) - lookAhead)
		s.window = s.window[:copy(s.window, s.window[s.next-lookBehind:])]
		s.next = lookBehind
	}
}

// takeNews acts on what the carriers of the last line tell, and returns the line that is then the last.
func (s *logScan) takeNews(l *logLine, news carrierNews) *logLine {
	if news.step != "" {
		s.stepNames = append(s.stepNames, stepName{l.order, news.job, news.step})
	}
	last := len(s.window) - 1
	if news.label != "" {
		s.stripAgain(s.window[s.next:last], news.label)
	}
	if !news.continues || last == s.next || len(s.unfinished)+len(l.quoted) > maxJoinedBytes {
		return l
	}
	// GitLab stamps each piece of a line that was printed in several.
	whole := &s.window[last-1]
	if whole.body == "" || whole.marker != markerNone {
		return l
	}
	*whole = logLine{quoted: s.unfinished + l.quoted, number: whole.number, order: whole.order}
	text, from := s.carriers.withoutLabels(trimEnd(whole.quoted), 0, nil)
	whole.source = from
	whole.setText(text)
	s.window = s.window[:last]
	return whole
}

// recognise notes what a line says by itself.
func (s *logScan) recognise(l *logLine) {
	l.marker = stepMarker(l)
	if startsWithAny(l.body, "travis_time:", "travis_fold:", "section_start:", "section_end:") {
		l.quoted, l.text, l.body = "", "", ""
	}
	if l.marker == markerNone {
		s.filter.mark(l)
	}
}

// stripAgain takes a label that has just been learnt off the lines that taught it.
func (s *logScan) stripAgain(lines []logLine, label string) {
	for i := range lines {
		l := &lines[i]
		if strings.HasPrefix(trimIndent(l.text), label) {
			text, from := s.carriers.withoutLabels(l.text, l.source, nil)
			*l = logLine{quoted: l.quoted, number: l.number, order: l.order, source: from}
			l.setText(text)
			s.recognise(l)
		}
	}
}

// regroup moves the last line up to the latest of its source, past those of sources that run beside it, so that
// parsers see each tool's account in one piece.
func regroup(lines []logLine) {
	last := len(lines) - 1
	moved := lines[last]
	for at := last - 1; at >= 0 && lines[at].marker == markerNone && lines[at].source.isBeside(moved.source); at-- {
		if lines[at].source != moved.source {
			continue
		}
		_ = slices.Insert(lines[:last], at+1, moved)
		for i := at + 1; i <= last; i++ {
			lines[i].order = lines[at].order + i - at
		}
		return
	}
}
