package recall

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnnumbered(t *testing.T) {
	for _, numbered := range []string{
		"     4→a\n     5→\n     6→\tb\n", "4\ta\n5\t\n6\t\tb\n", "4: a\n5:\n6: \tb\n", "00004| a\n00005| \n00006| \tb\n",
	} {
		text, first := Unnumbered(numbered, true)
		assert.Equal(t, "a\n\n\tb\n", text, numbered)
		assert.Equal(t, 4, first)
	}
	text, _ := Unnumbered("  1\ta\n  2\tb\n  3\tc\n  9\td\n", false)
	assert.Equal(t, "a\nb\nc\n…\nd\n", text)

	for _, data := range []string{" 1\n 2\n 3\n", "1\tAda\n2\tBen\n3\tCy\n", " 10\tAda\n 20\tBen\n 30\tCy\n", "  1\ta\n  2\tb\n  3\tc\n" + strings.Repeat("prose\n", 9)} {
		text, first := Unnumbered(data, false)
		assert.Equal(t, data, text)
		assert.Zero(t, first)
	}
}
