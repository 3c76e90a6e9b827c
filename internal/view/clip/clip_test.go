package clip

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dots(int) string { return "[…]" }

func TestTextKeepsBothEndsAndWholeRunes(t *testing.T) {
	assert.Equal(t, "abcd[…]yz", Text("abcdefghijklmnopqrstuvwxyz", 6, dots))
	text := strings.Repeat("aé界🙂", 50)
	for keep := range len(text) + 1 {
		short := Text(text, keep, dots)
		require.True(t, utf8.ValidString(short), keep)
		require.LessOrEqual(t, len(short), keep+len(dots(0)))
	}
}

func TestJSONKeepsShortValuesAndNames(t *testing.T) {
	arguments := `{"path": "a.go", "n": 12345678901234567890, "body": "` + strings.Repeat(`x\"y\n`, 500) + `"}`
	short := JSON(arguments, 100, dots)
	assert.True(t, strings.HasPrefix(short, `{"path": "a.go", "n": 12345678901234567890, "body": "x\"y\n`), short)
	assert.Less(t, len(short), 220)
	assert.True(t, json.Valid([]byte(short)))
}

func TestJSONKeepsItsShapeAndWholeRows(t *testing.T) {
	rows := strings.Repeat(`{"id": 7001, "price": 10.5}, `, 500)
	assert.Equal(t, `{"items": [{"id": 7001, "price": 10.5}, {"id": 7001, "price": 10.5},"2 of 501 items shown […]"],"…":"[…]"}`,
		JSON(`{"items": [`+rows+`{}], "more": [`+rows+`{}]}`, 70, dots))
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":"\ud83d\ude42 long enough to be clipped","b":["x\\",1]}`, 9)
	f.Add(`not JSON, but long enough to be clipped`, 0)
	f.Fuzz(func(t *testing.T, s string, keep int) {
		short := JSON(s, max(0, keep), dots)
		require.LessOrEqual(t, len(short), len(s))
		// A bare run of digits is clipped as text, or no length of it could be made to fit.
		if json.Valid([]byte(s)) && !strings.ContainsAny(strings.TrimSpace(s)[:1], "-0123456789") {
			require.True(t, json.Valid([]byte(short)), short)
			if strings.HasPrefix(s, "{") {
				require.True(t, strings.HasPrefix(short, "{"), short)
			}
		}
	})
}

func TestJSONKeepsAShortEnding(t *testing.T) {
	long := strings.Repeat("x", 9000)
	assert.Contains(t, JSON(`{"stdout":"`+long+`","stderr":"`+long+`","exit_code":1}`, 300, dots), `","exit_code":1}`)
}
