package summarize

import (
	"errors"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/view/clip"
)

const (
	// The task takes at most one part in taskShare of a prompt, and longestTask tokens.
	taskShare, longestTask = 6, 600

	unreadNote = "<steps>[the rest omitted]</steps>\n"
)

// packer deals quotes out into prompts of at most room tokens.
type packer struct {
	quoter
	room int

	// task, which is quoted, and earlier open the next prompt.
	task, earlier string

	// The first quoted of the steps have been turned into quotes, of which those
	// still to be sent are held. The rest wait until a prompt may have room for them.
	steps  [][]contextmgr.Message
	quoted int
	quotes []quote
}

// start sets the task and the summary so far. A summary that would crowd out the
// conversation, as after a cut in the budget, is sent in pieces like any long text.
func (p *packer) start(task, earlier string) {
	if task != "" {
		q := newQuote("task", task)
		q.text = excerpt(q.text, min(p.room/taskShare, longestTask), p.tok)
		p.task = q.String()
	}
	if p.earlier = earlier; p.tok.Count(earlier) > p.room/2 {
		p.earlier, p.quotes = "", []quote{newQuote(earlierElement, earlier)}
	}
}

// readAhead quotes the first step, and more until they would fill a prompt. It returns
// the bytes of text that are held.
func (p *packer) readAhead() (size int) {
	const generousBytesPerToken = 8
	for _, q := range p.quotes {
		size += len(q.text)
	}
	for ; p.quoted < len(p.steps) && (p.quoted == 0 || size/generousBytesPerToken < p.room); p.quoted++ {
		for _, q := range p.quoteStep(p.steps[p.quoted]) {
			q.step, size = p.quoted, size+len(q.text)
			p.quotes = append(p.quotes, q)
		}
	}
	return size
}

// covered is how many steps have been sent whole.
func (p *packer) covered() int {
	if len(p.quotes) == 0 {
		return p.quoted
	}
	return p.quotes[0].step
}

// next returns the next prompt and takes what it holds out of quotes. The last
// prompt gives up the rest of the first step, if that is still not done: or else
// every later summary would stop at the same place.
func (p *packer) next(last bool) (string, error) {
	head := "<conversation>\n" + p.task
	if p.earlier != "" {
		head += newQuote(earlierElement, p.earlier).String()
	}
	givenUp := func(q quote) bool { return last && q.step == 0 }
	// The prompt is counted whole, since the counts of its parts need not add up.
	prompt := func(size int) string {
		body, rest := split(p.quotes, size)
		if slices.ContainsFunc(rest, givenUp) {
			body += unreadNote
		}
		return head + body + "</conversation>"
	}
	size := largest(prompt, p.readAhead(), p.room, p.tok)
	body, rest := split(p.quotes, size)
	text := prompt(size)
	if body == "" && (len(rest) > 0 || p.tok.Count(text) > p.room) {
		return "", errors.New("summarize: the summary so far leaves no room in the window")
	}
	p.quotes = slices.DeleteFunc(rest, givenUp)
	return text, nil
}

// split returns the quotes that hold the first size bytes of text, and the rest. It
// divides a quote only if the whole ones fill less than half, and then between words if it can.
func split(quotes []quote, size int) (body string, rest []quote) {
	const longestWord = 64
	var b strings.Builder
	left := size
	for ; len(quotes) > 0 && len(quotes[0].text) <= left; quotes = quotes[1:] {
		b.WriteString(quotes[0].String())
		left -= len(quotes[0].text)
	}
	if len(quotes) == 0 || left < size/2 {
		return b.String(), quotes
	}
	start := clip.Head(quotes[0].text, left)
	if i := strings.LastIndexAny(start, " \n"); i > 0 && len(start)-i <= longestWord {
		start = start[:i+1]
	}
	if start != "" {
		b.WriteString(quote{element: quotes[0].element, text: start}.String())
	}
	rest = slices.Clone(quotes)
	rest[0].text = rest[0].text[len(start):]
	return b.String(), rest
}
