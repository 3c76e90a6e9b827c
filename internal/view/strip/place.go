package strip

const minFence = 3

// place is a position in Markdown text. It follows what the user is shown, not
// what the model wrote, so that a second pass sees what the first did.
type place struct {
	started, midLine bool

	// last is the byte just before.
	last byte

	// run counts the backticks just read, and runMidLine is whether the line had
	// text before them.
	run        int
	runMidLine bool

	// span and fence are the lengths of the runs that opened the inline code and
	// the fenced code that the position is in.
	span, fence int

	// spanWords counts the words since span opened. A fence has at most one,
	// the language, on its first line.
	spanWords int
	inWord    bool
}

// after returns the position that text leads to.
func (p place) after(text string) place {
	for i := range len(text) {
		b := text[i]
		if b != '`' && p.run > 0 {
			p = p.settled()
		}
		switch {
		case b == '\n':
			if p.fence == 0 && p.span >= minFence && p.spanWords <= 1 {
				p.fence = p.span
			}
			p.span, p.midLine = 0, false
		case b == '`':
			p.runMidLine = p.run == 0 && p.midLine || p.run > 0 && p.runMidLine
			p.run, p.started, p.midLine = p.run+1, true, true
		case !isSpace(b) && (!p.inWord || p.spanWords == 0):
			p.spanWords++
			p.started, p.midLine, p.inWord = true, true, true
		}
		p.last, p.inWord = b, p.inWord && !isSpace(b)
	}
	return p
}

// settled returns the position as it is if no more backticks follow.
func (p place) settled() place {
	switch {
	case p.run == 0:
	case p.fence > 0 && p.run >= p.fence && !p.runMidLine:
		p.fence, p.span = 0, 0
	case p.span == 0:
		p.span, p.spanWords = p.run, 0
	case p.span == p.run:
		p.span = 0
	}
	p.run = 0
	return p
}

// inCode reports whether the position is inside inline code.
func (p place) inCode() bool { return p.span > 0 && p.span < minFence }

// mayOpenFence reports whether backticks here would start a code block.
func (p place) mayOpenFence() bool { return p.last != '`' && p.span == 0 && p.fence == 0 }

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }
