package prune

import "github.com/winnow/winnow/internal/view/strip"

// Filter takes blocks and echoed tags out of a reply as it streams in. However
// the reply is cut into chunks, the output adds up to what [Suggested.Strip]
// returns for the whole.
//
// Text is passed on at once, except what may yet turn out to be markup or to
// lead up to it: trailing white space, an opening code fence, the first bytes
// of a tag. That is always less than 1 KiB.
//
// Markup goes with the white space and the fence around it, and so do misspelt or
// stray tags of ours. A mention in inline code or in a sentence stays, as does a
// message's tag in a code block or a string. A whole block in a fenced code block
// counts as real, even if the model meant it as an example.
//
// A block that is never closed ends where its elements do. If its summary is
// never closed either, what follows the first blank line comes out of Flush.
//
// The zero value is ready to use. A Filter is not safe for concurrent use.
type Filter struct{ filter strip.Filter }

// Write takes the next chunk of the reply and returns the text to show now.
func (f *Filter) Write(chunk string) string { return f.filter.Write(chunk) }

// Flush ends the reply and returns the last text to show. Markup that was cut
// off is dropped. The Filter is then ready for another reply.
func (f *Filter) Flush() string { return f.filter.Flush() }
