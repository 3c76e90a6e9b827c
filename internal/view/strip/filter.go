// Package strip finds suggestions and echoed tags in a reply. Package prune
// documents its rules.
package strip

import "strings"

// Filter takes the markup out of a reply as it streams in.
type Filter struct {
	// Own, if set, reports whether what looks like a tag is the user's text, and
	// Sent whether the model was sent that very tag.
	Own, Sent func(tag string) bool

	// forKey selects [readKeyTag].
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
	c := cursor{text: f.unread + chunk}
	inside := 0
	for c.pos < len(c.text) {
		start := c.pos
		c.short = false
		if !f.block.open {
			if !f.readOutside(&c, &out, last) {
				c.pos = start
				break
			}
			inside = c.pos
			continue
		}
		next := f.block
		closed := next.read(&c)
		if c.short && !last {
			c.pos = start
			break
		}
		f.block, f.unclosed = next, !closed
		if f.doubted = append(f.doubted, c.text[start:c.pos]...); !next.doubtful {
			f.doubted = f.doubted[:0]
		}
		if closed && !next.stray && f.onBlock != nil {
			f.onBlock(c.text[inside:start])
		}
	}
	f.unread = strings.Clone(c.rest())
	if last {
		f.finish(&out)
	}
	return out.String()
}

// readOutside deals with one piece of text outside a block. If it needs more
// text to judge, it changes nothing but c and returns false.
func (f *Filter) readOutside(c *cursor, out *strings.Builder, last bool) bool {
	start := c.pos
	found := prose
	switch next := c.peek(); {
	case isSpace(next):
		f.readSpace(c, out)
		return true
	case next == '`':
		return f.readBackticks(c, out, last)
	case next == '[' && f.forKey:
		found = readKeyTag(c, f.here())
	case !f.forKey && mayOpenTag(c.rest()):
		found = f.readTag(c)
	case next == '<':
		found = readOpening(c, f.here(), f.unclosed)
	default:
		c.pos += 1 + plainLength(c.rest()[1:])
	}
	switch {
	case c.short && !last:
		return false
	case found == prose:
		f.show(out, c.text[start:c.pos])
	default:
		f.gap.cut()
		f.block = block{open: found != markup, within: betweenElements, stray: found == strayElement}
	}
	return true
}

// startsMarkup holds the backtick, and the first byte of each of the openers.
var startsMarkup = [256]bool{'`': true, '[': true, '(': true, '{': true, '<': true, 0xe3: true, 0xef: true}

// plainLength measures the text up to the last word before possible markup.
func plainLength(text string) int {
	end := 0
	for end < len(text) && !startsMarkup[text[end]] {
		end++
	}
	return len(strings.TrimRight(text[:end], " \n\t\r"))
}

// readSpace holds white space, and lets it go each time that maxSpace is held.
func (f *Filter) readSpace(c *cursor, out *strings.Builder) {
	if len(f.gap.after) == maxSpace {
		if f.gap.hadMarkup {
			c.span(isSpace, len(c.text))
			return
		}
		f.show(out, "")
	}
	f.gap.after += strings.Clone(c.span(isSpace, maxSpace-len(f.gap.after)))
}

func (f *Filter) readBackticks(c *cursor, out *strings.Builder, last bool) bool {
	start := c.pos
	closes := f.fence != "" && f.gap.hadMarkup
	if !closes && !f.here().mayOpenFence() {
		c.pos++
		f.show(out, "`")
		return true
	}
	isFence := len(c.span(isBacktick, maxWord)) >= minFence
	if isFence && !closes {
		c.span(isLetter, maxWord)
	}
	switch {
	case c.short && !last:
		return false
	case isFence && closes:
		f.gap, f.lead, f.fence = f.lead, gap{}, ""
		f.gap.cut()
	case isFence && f.fence == "":
		f.lead, f.gap, f.fence = f.gap, gap{}, strings.Clone(c.text[start:c.pos])
	default:
		f.show(out, c.text[start:c.pos])
	}
	return true
}

// held returns what is shown ahead of the next text.
func (f *Filter) held() string {
	if f.fence == "" {
		return f.gap.text(f.shown.started)
	}
	return f.lead.text(f.shown.started) + f.fence + f.gap.text(true)
}

// here returns the position that the next text would be shown at.
func (f *Filter) here() place { return f.shown.after(f.held()) }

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
