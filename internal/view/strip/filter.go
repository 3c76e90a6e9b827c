// Package strip finds suggestions and echoed tags in a reply. Package prune
// documents its rules.
package strip

import "strings"

// Filter takes the markup out of a reply as it streams in.
type Filter struct {
	// Own, if set, reports whether what looks like a tag is the user's text, and
	// Sent whether the model was sent that very tag.
	Own, Sent func(tag string) bool

	// forKey selects keyTags.
	forKey bool

	// unread is input that cannot be judged until more arrives.
	unread string

	shown place
	block block

	// unclosed says that a block has ended with no closing tag. doubted is what
	// has been read of a summary since it became doubtful.
	unclosed bool
	doubted  []byte

	// fence is an opening code fence that goes if it holds only markup. lead is
	// the gap before it, and gap the one after all else that has been read.
	lead, gap gap
	fence     string

	// onBlock is given the inside of each complete block of a single run.
	onBlock func(inside string)
}

// Text returns a whole reply without its markup.
func (f Filter) Text(reply string) string {
	if !mayHoldMarkup(reply) {
		return reply
	}
	return f.run(reply, true)
}

// ForKey returns what a conversation's key hashes of a reply. Keys are stored, so
// its result for a text must never change.
func ForKey(reply string) string { return Filter{forKey: true}.Text(reply) }

// Write takes the next chunk of the reply and returns the text to show now.
func (f *Filter) Write(chunk string) string { return f.run(chunk, false) }

// Flush ends the reply and returns the last text to show. Markup that was cut
// off is dropped. The Filter is then ready for another reply.
func (f *Filter) Flush() string {
	text := f.run("", true)
	*f = Filter{Own: f.Own, Sent: f.Sent}
	return text
}

func (f *Filter) run(chunk string, last bool) string {
	var out strings.Builder
	c, inside := cursor{text: f.unread + chunk}, 0
	for c.rest() != "" {
		start := c.pos
		c.short = false
		if f.block.within != outside {
			next := f.block
			if closed := next.read(&c); !c.short || last {
				f.advance(next, closed, c.text[start:c.pos], c.text[inside:start])
			}
		} else if isSpace(c.text[start]) {
			f.holdSpace(&c, &out)
		} else if found := f.judge(&c); !c.short || last {
			f.accept(found, c.text[start:c.pos], &out)
			inside = c.pos
		}
		if c.short && !last {
			c.pos = start
			break
		}
	}
	f.unread = strings.Clone(c.rest())
	if last {
		f.finish(&out)
	}
	return out.String()
}

// advance takes in a piece of a block, which follows what is inside it so far.
func (f *Filter) advance(next block, closed bool, piece, inside string) {
	f.block, f.unclosed = next, !closed
	if f.doubted = append(f.doubted, piece...); !next.doubtful {
		f.doubted = f.doubted[:0]
	}
	if closed && !next.stray && f.onBlock != nil {
		f.onBlock(inside)
	}
}

var fenceStart, fenceEnd = pattern("`{3,16}[a-z]{0,16}"), pattern("`{3,16}")

// judge moves past one piece of text outside a block.
func (f *Filter) judge(c *cursor) verdict {
	text := c.rest()
	if !mayStartMarkup(text) {
		c.pos += plainLength(text)
		return prose
	}
	here := f.shown.after(f.held())
	switch at := here.settled(); {
	case agree(text, "<prune"):
		return readOpening(c, at)
	case text[0] == '<' && !agree(text, "<msg:"):
		at.fence = here.fence // It holds for a byte past the closing backticks, as keys were made so.
		return readStray(c, at, f.unclosed)
	case text[0] != '`':
		return f.readTag(c, at)
	case f.fence != "" && f.gap.hadMarkup && c.take(fenceEnd):
		return fenceClosing
	case f.fence == "" && at.mayOpenFence() && c.take(fenceStart):
		return fenceOpening
	}
	c.pos++
	return prose
}

// mayStop holds the first bytes of all that mayStartMarkup knows.
var mayStop = [256]bool{'`': true, '[': true, '(': true, '{': true, '<': true, 0xe3: true, 0xef: true}

// plainLength measures the text up to the last word before possible markup.
func plainLength(text string) int {
	end := 1
	for end < len(text) && (!mayStop[text[end]] || !mayStartMarkup(text[end:])) {
		end++
	}
	return len(strings.TrimRight(text[:end], whiteSpace))
}

// accept shows, holds or drops a piece that has been judged.
func (f *Filter) accept(found verdict, piece string, out *strings.Builder) {
	switch found {
	case prose:
		f.show(out, piece)
		return
	case fenceOpening:
		f.lead, f.gap, f.fence = f.gap, gap{}, strings.Clone(piece)
		return
	case fenceClosing:
		f.gap, f.lead, f.fence = f.lead, gap{}, ""
	case blockOpening, strayElement:
		f.block = block{within: betweenElements, stray: found == strayElement}
	}
	f.gap.cut()
}

// maxSpace is how many bytes of white space are held.
const maxSpace = 128

// holdSpace lets go of what is held each time that it is full, or after markup holds no more.
func (f *Filter) holdSpace(c *cursor, out *strings.Builder) {
	switch {
	case len(f.gap.after) < maxSpace:
		f.gap.after += strings.Clone(c.takeSpace(maxSpace - len(f.gap.after)))
	case f.gap.hadMarkup:
		c.takeSpace(len(c.text))
	default:
		f.show(out, "")
	}
}

// held returns what is shown ahead of the next text.
func (f *Filter) held() string {
	if f.fence == "" {
		return f.gap.text(f.shown.started)
	}
	return f.lead.text(f.shown.started) + f.fence + f.gap.text(true)
}

func (f *Filter) show(out *strings.Builder, text string) {
	held := f.held()
	out.WriteString(held)
	out.WriteString(text)
	f.shown = f.shown.after(held).after(text)
	f.lead, f.gap, f.fence = gap{}, gap{}, ""
}

// finish drops what led up to markup at the end of the reply.
func (f *Filter) finish(out *strings.Builder) {
	if answer := string(f.doubted); answer != "" {
		f.block, f.doubted = block{}, nil
		out.WriteString(f.run(answer, true))
	} else if !f.gap.hadMarkup {
		f.show(out, "")
	}
}
