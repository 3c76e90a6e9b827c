// Package tokenizer counts the tokens in text, offline.
//
// [O200K] and [CL100K] are exact for OpenAI's models. Models with no public
// tokenizer get an estimator, which says that it is one. [Lookup] finds the right
// one, with the model's limits and prices.
//
// The exact counts are those of OpenAI's tiktoken, with its Unicode 16 character
// classes whichever Go you build with. A program holds only the encodings that it
// calls, but Lookup calls both.
//
// For token IDs, or the encodings of older models, see package
// [github.com/winnow/winnow/tokenizer/codec].
package tokenizer
