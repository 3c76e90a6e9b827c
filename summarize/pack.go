package summarize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const (
	opening = "<conversation>\n"
	closing = "</conversation>"

	// framingTokens allows for what a provider puts around two messages.
	framingTokens = 32

	// minRoom is the least that a request must be able to carry to be of use.
	minRoom = 128

	// The task takes at most one part in taskShare of a prompt, and longestTask tokens.
	taskShare, longestTask = 6, 600

	unreadNote = "<steps>[the rest omitted]</steps>\n"
)

// packer deals quotes out into prompts that each fit the window.
type packer struct {
	quoter
	window int

	// room is the most tokens that a prompt may take.
	room int

	// task, which is quoted, and earlier open the next prompt.
	task, earlier string

	// The first quoted of the steps have been turned into quotes, of which those
	// still to be sent are held. The rest wait until a prompt has room for them.
	steps  [][]contextmgr.Message
	quoted int
	quotes []quote
}

func newPacker(q quoter, window int, request Request) (*packer, error) {
	fixed := q.tok.Count(request.System) + request.MaxTokens + framingTokens
	if window < fixed+minRoom {
		return nil, fmt.Errorf("summarize: a window of %d tokens is too small: the prompt and a summary of %d need at least %d",
			window, request.MaxTokens, fixed+minRoom)
	}
	return &packer{quoter: q, window: window, room: window - fixed}, nil
}

// start sets the task and the summary so far. A summary that would crowd out the
// conversation, as after a cut in the budget, is sent in pieces like any long text.
func (p *packer) start(task, earlier string) {
	if task != "" {
		q := newQuote("task", task)
		q.text = excerpt(q.text, min(p.room/taskShare, longestTask), p.tok)
		p.task = q.String()
	}
	if p.tok.Count(earlier) > p.room/2 {
		p.quotes = []quote{newQuote(earlierElement, earlier)}
		return
	}
	p.earlier = earlier
}

// has reports whether there is a quote at index i, and quotes steps until there is.
func (p *packer) has(i int) bool {
	for ; i >= len(p.quotes) && p.quoted < len(p.steps); p.quoted++ {
		for _, q := range p.quoteStep(p.steps[p.quoted]) {
			q.step = p.quoted
			p.quotes = append(p.quotes, q)
		}
	}
	return i < len(p.quotes)
}

// covered is how many steps have been sent whole.
func (p *packer) covered() int {
	if !p.has(0) {
		return len(p.steps)
	}
	return p.quotes[0].step
}

// next returns the next prompt and takes what it holds out of quotes. The last
// prompt gives up the rest of the first step, if that is still not done: or else
// every later summary would stop at the same place.
func (p *packer) next(last bool) (string, error) {
	head := opening + p.task
	if p.earlier != "" {
		head += newQuote(earlierElement, p.earlier).String()
	}
	// The counts of the parts need not add up to that of the whole.
	for room := p.room - p.tok.Count(head+closing); room > 0; {
		body, sent, remainder := p.fill(room)
		if body == "" && len(p.quotes) > 0 {
			break
		}
		givesUp := last && p.has(sent) && p.quotes[sent].step == 0
		if givesUp {
			body += unreadNote
		}
		prompt := head + body + closing
		if over := p.tok.Count(prompt) - p.room; over > 0 {
			room -= min(over, (room+1)/2)
			continue
		}
		if p.quotes = p.quotes[sent:]; remainder != "" {
			p.quotes[0].text = remainder
		}
		if givesUp {
			p.quotes = slices.DeleteFunc(p.quotes, func(q quote) bool { return q.step == 0 })
			p.quoted = max(p.quoted, 1) // a giant earlier summary may have kept it from being reached
		}
		return prompt, nil
	}
	return "", fmt.Errorf("summarize: the summary so far leaves no room in a window of %d tokens", p.window)
}

// fill returns whole quotes and their number. If there is much room left after
// them, it adds the start of the next and returns the remainder of its text.
func (p *packer) fill(room int) (body string, sent int, remainder string) {
	var b strings.Builder
	left := room
	for i := 0; p.has(i); i++ {
		q := p.quotes[i]
		if cost, ok := p.cost(q, left); ok {
			b.WriteString(q.String())
			left -= cost
			continue
		}
		if i > 0 && left < room/2 {
			return b.String(), i, ""
		}
		start := longestPrefix(q.text, left-p.tok.Count(quote{element: q.element}.String()), p.tok)
		if start = wholeWords(start); start == "" {
			return b.String(), i, ""
		}
		b.WriteString(quote{element: q.element, text: start}.String())
		if start == q.text {
			return b.String(), i + 1, ""
		}
		return b.String(), i, q.text[len(start):]
	}
	return b.String(), len(p.quotes), ""
}

// cost counts a quote, unless it is over limit. A giant one is not counted
// whole, since that would be done again for each of its pieces.
func (p *packer) cost(q quote, limit int) (tokens int, ok bool) {
	const generousBytesPerToken = 8
	if len(q.text)/generousBytesPerToken > limit && longestPrefix(q.text, limit, p.tok) != q.text {
		return 0, false
	}
	tokens = p.tok.Count(q.String())
	return tokens, tokens <= limit
}
