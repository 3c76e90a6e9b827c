package eventstream

import (
	"bufio"
	"encoding/hex"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
)

func read(stream string) (provider.Event, error) {
	return Format{}.Read(bufio.NewReader(strings.NewReader(stream)))
}

// AWS's own encoder wrote this frame, with a header of every type before the name.
const everyHeader = "000000740000005d7caab42f01740001660101610201016203000201630400000003016405000000000000000401650600027879016708" +
	"0000000000001388017509060000000000000000000000000000000b3a6576656e742d747970650700086d657461646174617b2261223a317d73eb4584"

func TestReadsWhatAWSWrites(t *testing.T) {
	frame, err := hex.DecodeString(everyHeader)
	require.NoError(t, err)
	e, err := read(string(frame))
	require.NoError(t, err)
	assert.Equal(t, "metadata", Type(e))
	assert.Equal(t, `{"a":1}`, e.Text)
	assert.Equal(t, string(frame), Format{}.WithData(Format{}.WithData(e, "{}"), e.Text).Raw)
}

func TestEveryCutAndEveryDamagedByteIsAnError(t *testing.T) {
	frame := New("messageStop", `{"stopReason":"end_turn"}`).Raw
	_, err := read("")
	require.ErrorIs(t, err, io.EOF)
	for i := range len(frame) {
		damaged := []byte(frame)
		damaged[i] ^= 1
		_, err := read(string(damaged))
		require.ErrorIs(t, err, errDamaged, i)
		if _, err = read(frame[:i]); i > 0 {
			require.ErrorIs(t, err, io.ErrUnexpectedEOF, i)
		}
	}
}

func TestAFailureReadsAsAnError(t *testing.T) {
	e, err := read(NewException("throttlingException", `{"message":"Slow down."}`).Raw)
	require.NoError(t, err)
	assert.JSONEq(t, `{"error":{"code":"throttlingException","message":"Slow down."}}`, e.Text)
	e = newFrame("\x0d:message-type\x07\x00\x05error\x0e:error-message\x07\x00\x02No", "")
	assert.Equal(t, "No", provider.ErrorMessage(e.Text))
	assert.False(t, e.KeepsAlive())
}

// A fuzzer cannot guess a checksum, so its headers are framed too.
func FuzzRead(f *testing.F) {
	f.Add("\x0b:event-type\x07\x00\x01a", `{"a":1}`)
	f.Add("", New("a", "{}").Raw)
	f.Fuzz(func(t *testing.T, headers, payload string) {
		if e, err := read(payload); err == nil {
			require.True(t, strings.HasPrefix(payload, e.Raw))
		}
		written := newFrame(headers, payload)
		e, err := read(written.Raw + "more")
		require.NoError(t, err)
		require.Equal(t, []string{written.Raw, written.Text, Type(written)}, []string{e.Raw, e.Text, Type(e)})
	})
}
