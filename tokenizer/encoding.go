package tokenizer

import (
	"github.com/winnow/winnow/internal/count/bpe"
	"github.com/winnow/winnow/internal/count/bpe/tables"
)

// Encoding counts tokens exactly as one of OpenAI's encodings does. Get one
// from [O200K] or [CL100K]. It is safe for concurrent use.
//
// Its tables are part of the program, so there is nothing to load or download.
// A program holds only those of the encodings that it uses.
type Encoding struct {
	bpe *bpe.Encoding
}

var (
	o200k  = Encoding{&tables.O200K}
	cl100k = Encoding{&tables.CL100K}
)

// O200K returns o200k_base, the encoding of GPT-4o and later models.
func O200K() *Encoding { return &o200k }

// CL100K returns cl100k_base, the encoding of GPT-4 and GPT-3.5.
func CL100K() *Encoding { return &cl100k }

// Count returns the number of tokens in text. It takes time in proportion to
// the length of text, whatever that holds, and does not allocate.
//
// The name of a special token, such as <|endoftext|>, is ordinary text. Each
// byte that is not valid UTF-8 counts as U+FFFD, which is what encoding/json
// sends in its place.
func (e *Encoding) Count(text string) int { return e.bpe.Count(text) }
