package ndjson_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider/internal/ndjson"
)

func TestALineMayOutgrowTheBufferOrLackItsEnd(t *testing.T) {
	long := strings.Repeat("a", 10_000)
	source := bufio.NewReader(strings.NewReader(`{"a":"` + long + "\"}\r\n" + `{"b":1}`))
	first, err := ndjson.Format{}.Read(source)
	require.NoError(t, err)
	assert.Equal(t, long, first.Data.Get("a").Str())
	last, err := ndjson.Format{}.Read(source)
	require.ErrorIs(t, err, io.EOF)
	assert.True(t, last.Readable)
}

func FuzzLinesAddUpToTheStream(f *testing.F) {
	f.Add("\ufeff{\"a\":1}\r\n\n[1]\n{\"b\":")
	f.Fuzz(func(t *testing.T, stream string) {
		source, read := bufio.NewReader(strings.NewReader(stream)), ""
		for err := error(nil); err == nil; {
			e, readErr := ndjson.Format{}.Read(source)
			read, err = read+e.Raw, readErr
			if e.Readable {
				require.Equal(t, e.Data.Raw(), ndjson.New(e.Text).Data.Raw())
			}
		}
		require.Equal(t, stream, read)
	})
}
