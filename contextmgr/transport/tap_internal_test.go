package transport

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLastBytesDoNotWaitForTheObserver(t *testing.T) {
	for _, readsOn := range []bool{true, false} {
		var seen []string
		body := &tap{body: io.NopCloser(iotest.DataErrReader(strings.NewReader("reply"))), keeps: true, ended: func(kept string, err error) {
			assert.NoError(t, err)
			seen = append(seen, kept)
		}}
		n, err := body.Read(make([]byte, 64))
		require.NoError(t, err)
		assert.Equal(t, len("reply"), n)
		assert.Empty(t, seen)
		if readsOn {
			_, err = body.Read(make([]byte, 64))
			assert.ErrorIs(t, err, io.EOF)
			assert.Len(t, seen, 1)
		}
		require.NoError(t, body.Close())
		assert.Equal(t, []string{"reply"}, seen)
	}
}
