package listing

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
)

// whole holds back what write produces, and passes it on only if that succeeds.
func whole(w io.Writer, write func(io.Writer) error) error {
	var spool fileio.Spool
	defer spool.Close()
	// It keeps the spool's error for Flush, whether or not write looks.
	buffered := bufio.NewWriter(&spool)
	writeErr := write(buffered)
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("hold a long answer: %w; set TMPDIR to a writable folder with room", err)
	}
	if writeErr != nil {
		return writeErr
	}
	_, err := io.Copy(w, spool.Reader())
	return err
}

// cleanEscapes covers cleaned text, whose only controls are tabs and line breaks.
var cleanEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// WriteJSONString writes as one JSON string the text that write produces, or nothing if that fails. The text must
// have passed through logtext.Clean.
func WriteJSONString(w io.Writer, write func(io.Writer) error) error {
	return whole(w, func(held io.Writer) error {
		fmt.Fprint(held, `"`)
		defer fmt.Fprintln(held, `"`)
		return write(fileio.WriterFunc(func(text []byte) (int, error) {
			_, err := cleanEscapes.WriteString(held, string(text))
			return len(text), err
		}))
	})
}
