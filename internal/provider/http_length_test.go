package provider_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/provider"
)

func TestReadBodyIsRightWhateverLengthIsClaimed(t *testing.T) {
	text := strings.Repeat("0123456789", provider.MaxBody/10+2)
	for _, c := range []struct{ size, claimed int }{
		{5, 9 << 20}, {8 << 20, 9 << 20}, {9 << 20, 9 << 20}, {10 << 20, 9 << 20}, {9 << 20, -1}, {len(text), 1 << 30},
	} {
		got, err := provider.ReadBody(struct{ io.Reader }{strings.NewReader(text[:c.size])}, int64(c.claimed))
		require.NoError(t, err)
		require.True(t, got == text[:min(c.size, provider.MaxBody+1)], "%+v gave %d bytes", c, len(got))
	}
}
