package tokenizer_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/count/bpe/tables"
	"github.com/winnow/winnow/internal/testkit/bench"
)

func TestCountDoesNotAllocate(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	texts := []string{"", strings.Join(fragments, "")}
	for _, fragment := range fragments {
		texts = append(texts, strings.Repeat(fragment, 5000/len(fragment)))
	}
	for _, e := range exactEncodings() {
		for _, text := range texts {
			assert.Zero(t, testing.AllocsPerRun(2, func() { e.ours.Count(text) }), "%s: %+.20q", e.name, text)
		}
	}
}

func TestAProgramLinksOnlyTheEncodingThatItUses(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it builds programs")
	}
	read := func(program bench.Program) []byte {
		executable, err := os.ReadFile(program.Build(t))
		require.NoError(t, err)
		return executable
	}
	baseline := len(read(bench.Baseline()))
	vocabularies := map[string]string{"O200K": tables.O200KTokens, "CL100K": tables.CL100KTokens, "P50K": tables.P50KTokens}
	for _, used := range []string{"O200K", "CL100K"} {
		executable := read(bench.Winnow(used))
		assert.LessOrEqual(t, len(executable)-baseline, 8_000_000, used)
		assert.False(t, bytes.Contains(executable, []byte("pkoukk")), "%s links pkoukk", used)
		for name, vocabulary := range vocabularies {
			assert.Equal(t, name == used, bytes.Contains(executable, []byte(vocabulary)), "%s in a program that uses %s", name, used)
		}
	}
}
