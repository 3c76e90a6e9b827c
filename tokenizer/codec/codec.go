// Package codec turns text into OpenAI's token IDs and back, offline. It also
// has the encodings of OpenAI's older models.
//
// It runs github.com/pkoukk/tiktoken-go on embedded vocabularies, and leaves
// that package's process-wide loader alone. To count tokens, use package
// tokenizer, which is much faster and links none of this.
package codec

import (
	"fmt"
	"maps"
	"strings"

	"github.com/pkoukk/tiktoken-go"

	"github.com/winnow/winnow/internal/count/bpe"
	"github.com/winnow/winnow/internal/count/bpe/tables"
)

// Codec encodes and decodes with one encoding. It is safe for concurrent use.
//
// Each call of [O200K], [CL100K], [P50K] or [R50K] builds a new one, which
// takes a fraction of a second and tens of megabytes: keep it.
type Codec struct {
	tiktoken *tiktoken.Tiktoken
}

// The expressions that split text before its bytes are merged.
const (
	contraction  = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	o200kPattern = `[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+` + contraction + `?` +
		`|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*` + contraction + `?` +
		`|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	cl100kPattern = contraction +
		`|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	r50kPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`
)

// r50kTokens is how many tokens of p50k make up r50k. In both, it is also the
// ID of <|endoftext|>.
const r50kTokens = 50256

// O200K returns a Codec for o200k_base, the encoding of GPT-4o and later models.
func O200K() *Codec {
	return newCodec(ranksOf(tables.O200KTokens), o200kPattern, map[string]int{
		tiktoken.ENDOFTEXT:   199999,
		tiktoken.ENDOFPROMPT: 200018,
	})
}

// CL100K returns a Codec for cl100k_base, the encoding of GPT-4 and GPT-3.5.
func CL100K() *Codec {
	return newCodec(ranksOf(tables.CL100KTokens), cl100kPattern, map[string]int{
		tiktoken.ENDOFTEXT:   100257,
		tiktoken.FIM_PREFIX:  100258,
		tiktoken.FIM_MIDDLE:  100259,
		tiktoken.FIM_SUFFIX:  100260,
		tiktoken.ENDOFPROMPT: 100276,
	})
}

// P50K returns a Codec for p50k_base, the encoding of text-davinci-003 and
// code-davinci-002.
func P50K() *Codec {
	return newCodec(ranksOf(tables.P50KTokens), r50kPattern, map[string]int{tiktoken.ENDOFTEXT: r50kTokens})
}

// R50K returns a Codec for r50k_base, the encoding of GPT-2 and GPT-3.
func R50K() *Codec {
	ranks := ranksOf(tables.P50KTokens)
	maps.DeleteFunc(ranks, func(_ string, rank int) bool { return rank >= r50kTokens })
	return newCodec(ranks, r50kPattern, map[string]int{tiktoken.ENDOFTEXT: r50kTokens})
}

func ranksOf(vocabulary string) map[string]int {
	ranks := map[string]int{}
	for rank, token := range bpe.Ranked(vocabulary) {
		ranks[token] = rank
	}
	return ranks
}

func newCodec(ranks map[string]int, pattern string, special map[string]int) *Codec {
	core, err := tiktoken.NewCoreBPE(ranks, special, pattern)
	if err != nil {
		panic("codec: an embedded encoding is broken: " + err.Error())
	}
	return &Codec{tiktoken.NewTiktoken(core, nil, nil)}
}

// Encode returns the IDs of the tokens in text. The name of a special token,
// such as <|endoftext|>, is ordinary text, and each byte that is not valid UTF-8
// stands for U+FFFD.
//
// Its time grows with the square of the longest unbroken run, to seconds for
// 100 KB of one letter. It can differ from OpenAI's tiktoken on 'ſ and on
// characters that Go's version of Unicode classes differently from version 16.
func (c *Codec) Encode(text string) []int { return c.tiktoken.EncodeOrdinary(text) }

// Count returns len(c.Encode(text)), which makes a Codec a contextmgr.Tokenizer.
func (c *Codec) Count(text string) int { return len(c.Encode(text)) }

// Decode returns the text of the tokens with these IDs, or an error if the
// encoding lacks one. A token can end within a character, so the text of only
// some of an encoded string's tokens may not be valid UTF-8.
func (c *Codec) Decode(ids []int) (string, error) {
	var text strings.Builder
	for i, id := range ids {
		token := c.tiktoken.Decode(ids[i : i+1])
		if token == "" {
			return "", fmt.Errorf("codec: no token has ID %d, which is at index %d", id, i)
		}
		text.WriteString(token)
	}
	return text.String(), nil
}
