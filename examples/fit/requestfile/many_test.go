package requestfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	message = `{"role":"user","content":"hi"}`
	request = `{"messages":[` + message + `]}`
)

func TestParseAll(t *testing.T) {
	for text, want := range map[string][]int{
		request:                                  {1},
		message + "\n" + message:                 {2},
		"[" + message + "," + message + "]":      {2},
		request + "\r\n\r\n" + `{"input":"hi"}`:  {1, 1},
		"[" + request + ",[" + message + "]]":    {1, 1},
		`{"type":"log","body":` + request + `}`:  {1},
		`[{"id":"a","request":` + request + `}]`: {1},
	} {
		requests, err := ParseAll([]byte(text), Hints{})
		require.NoError(t, err, text)
		var lengths []int
		for _, r := range requests {
			lengths = append(lengths, len(r.Messages))
		}
		assert.Equal(t, want, lengths, text)
	}
}

func TestParseAllNamesThePlaceInTheFile(t *testing.T) {
	_, err := ParseAll([]byte(request+"\n"+`{"é":1,"request":{"prompt":"hi"}}`), Hints{})
	assert.ErrorContains(t, err, "line 2, column 18: expected a request")
}

func FuzzParseAll(f *testing.F) {
	f.Add([]byte(request + "\n[" + request + "]"))
	f.Add([]byte(`{"body":{"contents":[{"parts":7}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		requests, err := ParseAll(data, Hints{})
		require.Equal(t, err == nil, len(requests) > 0)
	})
}
