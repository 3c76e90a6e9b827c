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
//
// # Estimates
//
// Claude's count is cl100k's, corrected for identifiers, punctuation and long words, which from 4.7
// on are cut smaller. Gemini's is o200k's, corrected for digits, line ends and kana. Any other
// model gets the dearer habits of these, and never less than either encoding. The corrections were
// fitted to English, code and JSON.
//
// # Media
//
// Media is priced by its size, after each provider's documented rates. These are for an image, a
// page and a second of sound:
//
//   - GPT-4o, 4o mini, 4.1, 5, 5.1, o3: by 512-pixel tiles; 1,500; 10
//   - Other mini and nano models; GPT-5.2 and later: by 32-pixel patches; 1,500; 10
//   - Claude, unknown models: by 28-pixel patches; 3,000; 32
//   - Gemini up to 2.5: by tiles of 256 to 768 pixels; 258; 32
//   - Gemini 3 and later: 1,120, or by resolution; 1,060; 25
//
// OpenAI's detail is heeded: from GPT-5.5 on, low shrinks an image to 512 pixels, while on GPT-5.4
// it can cost more than high. Gemini's resolution, the part's or else the request's, applies to
// images, pages and video. A video is priced between its offsets. Above one frame a second its
// whole rate is multiplied, and below that it is not lowered, so both err high.
//
// A page's text is not read, so its rate includes an allowance for it. Where the size is unknown,
// as behind a URL, an image is taken to be a 12-megapixel photograph, a document five pages, and a
// recording two minutes. A longer one is undercounted.
package tokenizer
