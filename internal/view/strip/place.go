package strip

const minFence = 3

// place is a position in Markdown text. It follows what the user is shown, not
// what the model wrote, so that a second pass sees what the first did.
type place struct {
	started, midLine bool

	// quoted says that a quotation mark comes just before, as in a string of code.
	quoted bool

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
		p.quoted = b == '"' || b == '\''
		if b == '`' {
			if p.run == 0 {
				p.runMidLine = p.midLine
			}
			p.run++
			p.started, p.midLine = true, true
			continue
		}
		if p.run > 0 {
			p.endRun()
		}
		switch {
		case b == '\n':
			if p.opensFence() {
				p.fence = p.span
			}
			p.span, p.midLine, p.inWord = 0, false, false
		case isSpace(b):
			p.inWord = false
		case !p.inWord:
			p.spanWords++
			p.started, p.midLine, p.inWord = true, true, true
		}
	}
	return p
}

func (p *place) endRun() {
	switch {
	case p.fence > 0 && p.run >= p.fence && !p.runMidLine:
		p.fence, p.span = 0, 0
	case p.span == 0:
		p.span, p.spanWords, p.inWord = p.run, 0, false
	case p.span == p.run:
		p.span = 0
	}
	p.run = 0
}

func (p place) opensFence() bool { return p.fence == 0 && p.span >= minFence && p.spanWords <= 1 }

// inCode reports whether the position is inside inline code.
func (p place) inCode() bool {
	if p.run > 0 {
		p.endRun()
	}
	return p.span > 0 && p.span < minFence
}

// inFence reports whether the position is inside a fenced code block.
func (p place) inFence() bool {
	if p.run > 0 {
		p.endRun()
	}
	return p.fence > 0
}

// mayOpenFence reports whether backticks here would start a code block.
func (p place) mayOpenFence() bool { return p.run == 0 && p.span == 0 && p.fence == 0 }
