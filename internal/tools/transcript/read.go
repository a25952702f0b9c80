package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hlx/hlx/internal/text/logtext"
)

const maxLineBytes = 16 << 20

var errCutShort = errors.New("it is cut short")

// Read hands over each call of a transcript, and tells warn of a last line that its writer did not finish.
func Read(path string, warn func(string), visit func(Call) error) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the transcript: %w", err)
	}
	defer file.Close()
	lines := bufio.NewScanner(logtext.Decode(file))
	lines.Buffer(nil, maxLineBytes)
	var torn error
	number := 1
	for ; lines.Scan(); number++ {
		// Files that were joined have a byte order mark at the start of each.
		line := bytes.Trim(lines.Bytes(), "\ufeff\u00a0\x1a \t\r")
		if len(line) == 0 {
			continue
		}
		if torn != nil {
			return fmt.Errorf("%w; mend or delete that line", torn)
		}
		call, err := parse(line)
		if call.Line = number; err == nil {
			err = visit(call)
		}
		if errors.Is(err, errCutShort) {
			torn = fmt.Errorf("%s, line %d: %w", path, number, err)
		} else if err != nil {
			return fmt.Errorf("%s, line %d: %w", path, number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s, line %d: it is past the limit of %d bytes; a transcript has one call on each line", path, number, maxLineBytes)
	case err != nil:
		return fmt.Errorf("cannot read the transcript: %w", err)
	case torn != nil:
		warn(torn.Error() + ", as when its writer is killed, and is left out")
	}
	return nil
}

func parse(line []byte) (call Call, err error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	switch err := decoder.Decode(&call); {
	case errors.Is(err, io.ErrUnexpectedEOF) && line[0] == '{':
		return call, errCutShort
	case call.Version > Version:
		return call, fmt.Errorf("it has version %d, and this hlx reads up to version %d; upgrade hlx", call.Version, Version)
	case err != nil:
		return call, fmt.Errorf("it is not a call as --transcript writes them, one JSON object on a line: %.200s", err.Error())
	case decoder.InputOffset() < int64(len(line)):
		return call, errors.New("there is text after the call; put each on a line of its own")
	case call.Version < 1 || call.Tool == "":
		return call, errors.New(`a call needs a version and a tool, as in {"version":1,"tool":"azdo_build","arguments":{"buildId":42}}`)
	}
	call.MissedTotal = max(call.MissedTotal, len(call.Missed))
	return call, nil
}
