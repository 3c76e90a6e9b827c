package tokenizer_test

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/winnow/winnow/internal/count/bpe"
	"github.com/winnow/winnow/internal/testkit/bench"
	"github.com/winnow/winnow/internal/testkit/corpus"
	"github.com/winnow/winnow/tokenizer"
	"github.com/winnow/winnow/tokenizer/codec"
)

type exactEncoding struct {
	name   string
	ours   *tokenizer.Encoding
	pkoukk *codec.Codec
}

var exactEncodings = sync.OnceValue(func() []exactEncoding {
	return []exactEncoding{
		{"o200k", tokenizer.O200K(), codec.O200K()},
		{"cl100k", tokenizer.CL100K(), codec.CL100K()},
	}
})

func requireSameAsPkoukk(t *testing.T, text string) {
	t.Helper()
	for _, e := range exactEncodings() {
		require.Equal(t, e.pkoukk.Count(text), e.ours.Count(text), "%s: %+.300q", e.name, text)
	}
}

func TestCountMatchesTiktokenVectors(t *testing.T) {
	type vector struct {
		Text   string `json:"text"`
		O200K  int    `json:"o200k_base"`
		CL100K int    `json:"cl100k_base"`
	}
	vectors := corpus.Rows[vector](t, "tokenizer-vectors.jsonl")
	require.NotEmpty(t, vectors)
	for _, v := range vectors {
		assert.Equal(t, v.O200K, tokenizer.O200K().Count(v.Text), "o200k: %+q", v.Text)
		assert.Equal(t, v.CL100K, tokenizer.CL100K().Count(v.Text), "cl100k: %+q", v.Text)
	}
}

// The counts are those of OpenAI's tiktoken 0.14.0.
func TestCountOnAwkwardText(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	for _, c := range []struct {
		name, text    string
		o200k, cl100k int
	}{
		{"empty", "", 0, 0},
		{"special token", "a <|endoftext|> b", 9, 8},
		{"invalid bytes", "\xff\xfe", 1, 1},
		{"long s", " I'ſ", 2, 4},
		{"letter of Unicode 15.1", "\U0002ebf0.com", 5, 5},
		{"letters of Unicode 16", "\U0002ebf0.a\u1c8a's", 9, 9},
		{"letter of Unicode 17", "\U000323b0.com", 6, 6},
		{"a million letters", strings.Repeat("a", 1e6), 125_000, 125_000},
		{"many spaces", strings.Repeat(" ", 1e5), 782, 782},
	} {
		assert.Equal(t, c.o200k, tokenizer.O200K().Count(c.text), "o200k: %s", c.name)
		assert.Equal(t, c.cl100k, tokenizer.CL100K().Count(c.text), "cl100k: %s", c.name)
	}
}

// tiktoken itself overflows its stack on this.
func TestCountAMillionSpaces(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	const longestToken = 128
	for _, e := range exactEncodings() {
		few := e.pkoukk.Count(strings.Repeat(" ", 1_000_000%longestToken+4*longestToken))
		assert.Equal(t, few+1_000_000/longestToken-4, e.ours.Count(strings.Repeat(" ", 1e6)), e.name)
	}
}

// fragments has each class of character, in ASCII and beyond, and whatever the
// splitting patterns name.
var fragments = []string{
	"a", "z", "the", "ing", "internationalisation", "A", "Z", "HTTP", "@", "[", "`", "{",
	"é", "É", "ß", "ǅ", "ʰ", "中", "文字", "の", "한", "я", "Я", "ع", "क", "\u093f", "\u0301", "\u20dd", "𝐀", "𝐚",
	"'", "'s", "'S", "'t", "'re", "'rE", "'ve", "'m", "'ll", "'Ll", "'d", "'l", "'r", "’s", "\u212a",
	"0", "12", "3456", "٣", "Ⅷ", "½",
	" ", " ", " ", "  ", "        ", "\t", "\n", "\r", "\r\n", "\v", "\f", "\u0085", "\u00a0", "\u2028", "\u3000",
	".", ",", "/", "//", "_", "-", "--------", "\"", "\":", "。", "😀", "\u200d", "\ufeff", "\ufffd", "\x00", "\x1c", "\x7f",
	"\xff", "\x80", "\xe4\xb8", "\xed\xa0\x80", "\xc0\xaf", "<|endoftext|>",
}

func TestCountMatchesPkoukkOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 15_000
	if testing.Short() {
		rounds = 2_000
	}
	for range rounds {
		var text strings.Builder
		for range random.IntN(16) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		if !pkoukkMayDiffer(text.String()) {
			requireSameAsPkoukk(t, text.String())
		}
	}
}

func TestCountMatchesPkoukkOnLongPieces(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it is slow")
	}
	random := rand.New(rand.NewPCG(3, 4))
	alphabets := []string{"a", " ", "\n", "-", "ab", " \t", " \n", "-=*#", "etaoinshr", "的一是不了人我在", "😀👍\u200d", "\xff!"}
	for _, alphabet := range alphabets {
		characters := strings.Split(alphabet, "")
		for _, size := range []int{7, 8, 63, 64, 65, 128, 129, 1020, 1021, 1022, 2500} {
			var text strings.Builder
			for text.Len() < size {
				text.WriteString(characters[random.IntN(len(characters))])
			}
			requireSameAsPkoukk(t, text.String())
		}
	}
}

func TestCountMatchesPkoukkOnDocuments(t *testing.T) {
	for _, text := range bench.Texts(t) {
		size := 150_000
		if testing.Short() {
			size = 20_000
		}
		requireSameAsPkoukk(t, text.Body[:size])
	}
}

func FuzzCount(f *testing.F) {
	for _, fragment := range fragments {
		f.Add("We" + fragment + "went on" + fragment)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = text[:min(len(text), 4096)] // pkoukk takes quadratic time.
		for _, e := range exactEncodings() {
			require.Equal(t, e.ours.Count(string([]rune(text))), e.ours.Count(text), "invalid bytes are U+FFFD")
		}
		if !pkoukkMayDiffer(text) {
			requireSameAsPkoukk(t, text)
		}
	})
}

// pkoukkMayDiffer reports whether text has something on which pkoukk departs
// from tiktoken: 'ſ, or a character that Go classes differently from Unicode 16.
func pkoukkMayDiffer(text string) bool {
	return strings.Contains(text, "'ſ") || strings.ContainsFunc(text, func(r rune) bool {
		return bpe.ClassOf(r) != classInGo(r)
	})
}

func classInGo(r rune) bpe.Class {
	switch {
	case unicode.In(r, unicode.Lu, unicode.Lt):
		return bpe.Upper
	case unicode.Is(unicode.Ll, r):
		return bpe.Lower
	case unicode.IsLetter(r):
		return bpe.Caseless
	case unicode.IsMark(r):
		return bpe.Mark
	case unicode.IsNumber(r):
		return bpe.Number
	case r == '\r' || r == '\n':
		return bpe.Newline
	case unicode.IsSpace(r):
		return bpe.Space
	}
	return bpe.Symbol
}
