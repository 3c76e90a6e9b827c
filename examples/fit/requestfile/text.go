package requestfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/winnow/winnow/contextmgr/wire"
)

const byteOrderMark, space = "\uFEFF", " \t\r\n"

// decode returns UTF-8, or UTF-16 that starts with a byte-order mark, as text.
func decode(data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", fmt.Errorf("the input is larger than %d MiB", MaxSize>>20)
	}
	text, _, err := transform.String(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), string(data))
	if err != nil {
		return "", fmt.Errorf("%s: found a byte that is not UTF-8: save the input as UTF-8", place(text, len(text)))
	}
	return text, nil
}

// place names an offset as an editor would, counting characters from 1.
func place(text string, offset int) string {
	before := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text[:offset])
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, column)
}

// value is JSON and its offset in the whole text.
type value struct {
	raw    string
	offset int
}

// splitValues returns the one or more JSON values in text.
func splitValues(text string) (values []value, err error) {
	// Joining files that each had a byte-order mark leaves marks between lines.
	for rest := text; ; rest = rest[len(values[len(values)-1].raw):] {
		if rest = strings.TrimLeft(rest, space+byteOrderMark); rest == "" && values == nil {
			return nil, errors.New("the input is empty")
		} else if rest == "" {
			return values, nil
		}
		var raw json.RawMessage
		if json.NewDecoder(strings.NewReader(rest)).Decode(&raw) != nil {
			_, err := wire.ParseRequest(wire.OpenAIChat, []byte(rest)) // It says what it expected, in any API.
			return nil, locate(err, text, []value{{rest, len(text) - len(rest)}}, 0)
		}
		values = append(values, value{rest[:len(raw)], len(text) - len(rest)})
	}
}

var byteAtFault = regexp.MustCompile(`(?s)request: (.*) at byte (\d+)$`)

// locate rewords an error in a body that holds the values, parted by commas, after
// an opening of that length.
func locate(err error, text string, values []value, opening int) error {
	match := byteAtFault.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	at, _ := strconv.Atoi(match[2])
	for at -= opening; len(values) > 1 && at > len(values[0].raw); values = values[1:] {
		at -= len(values[0].raw) + len(",")
	}
	return fmt.Errorf("%s: %s", place(text, min(values[0].offset+max(0, at), len(text))), match[1])
}
