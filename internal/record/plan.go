package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// plan is the agent's to-do list.
type plan struct {
	items []item

	// It was written from the message first on, and last changed in last.
	first, last int

	// answer quotes what the tool said to the last change, which it may have refused.
	answer string
}

// item has the answer to the last call that named it.
type item struct{ id, text, status, answer string }

const (
	itemKeys   = " content step subject title task text description name item "
	statusKeys = " status state done completed "
	idKeys     = " id taskid todoid "
	finished   = " completed complete done finished cancelled canceled skipped deleted true "
)

var itemNumber = regexp.MustCompile(`(?:#|"id": ?"?)(\w+)`)

func isPlanning(name []string, args rawjson.Value, changes bool) bool {
	if itemList(args).Present() {
		return among(" todo todos plan task tasks checklist ", name...) || argument(args, " todos plan ").Present()
	}
	// Some agents keep a list one call at a time, and others as a Markdown checklist.
	return among(" task todo ", name...) && (among(" create add ", name...) && args.Has("subject") || among(" update ", name...) && argument(args, idKeys).Present()) ||
		among(" todo todos ", name...) && changes
}

// itemList returns the argument that is a list of things with a status.
func itemList(args rawjson.Value) rawjson.Value {
	for _, v := range args.Members() {
		if first := v.Index(0); argument(first, statusKeys).Present() && itemText(first) != "" {
			return v
		}
	}
	return rawjson.Value{}
}

func itemText(v rawjson.Value) string {
	for key := range strings.FieldsSeq(itemKeys) {
		if text := v.Get(key).Str(); text != "" {
			return text
		}
	}
	return ""
}

func (p *plan) readItem(v rawjson.Value) item {
	return item{scalar(argument(v, idKeys)), itemText(v), scalar(argument(v, statusKeys)), p.answer}
}

// update takes in a call and its result.
func (p *plan) update(c *call, result string) {
	args, earlier := rawjson.Of(c.arguments), p.answer
	p.answer = bothEnds(gist.Unwrap(result), answerStart, answerEnd)
	switch one, list := p.readItem(args), itemList(args); {
	case args.Get("merge").Bool():
		for _, v := range argument(args, " todos plan items tasks ").Elements() {
			p.merge(p.readItem(v))
		}
	case list.Present():
		p.items, p.first = nil, c.message
		for _, v := range list.Elements() {
			p.items = append(p.items, p.readItem(v))
		}
	case p.find(one.id) >= 0:
		p.merge(item{one.id, args.Get("subject").Str(), one.status, p.answer})
	case args.Has("subject") || one.text != "" && among(" add create ", nameWords(c.tool)...):
		if match := itemNumber.FindStringSubmatch(result); match != nil {
			one.id = match[1]
		}
		p.items = append(p.items[max(0, len(p.items)-mostDeeds):], one)
	case one.id != "":
		p.answer = earlier
		return
	default:
		text := c.arguments
		if args.Present() {
			text = textOf(args)
		}
		if p.items, p.first = nil, c.message; strings.TrimSpace(text) != "" {
			p.items = []item{{text: strings.TrimSpace(text), status: "as written", answer: p.answer}}
		}
	}
	p.first, p.last = cmp.Or(p.first, c.message), c.message
}

func (p *plan) find(id string) int {
	return slices.IndexFunc(p.items, func(it item) bool { return id != "" && it.id == id })
}

// merge changes what is given of an item, or adds it.
func (p *plan) merge(given item) {
	if at := p.find(given.id); at < 0 {
		p.items = append(p.items, given)
	} else {
		p.items[at] = item{given.id, cmp.Or(given.text, p.items[at].text), cmp.Or(given.status, p.items[at].status), given.answer}
	}
}

// lines gives every open item word for word, and then what is done.
func (p *plan) lines() (open, done []string) {
	for _, it := range p.items {
		line, answer := "- ", ""
		if it.answer != p.answer {
			answer = " (answered with " + it.answer + ")"
		}
		if it.id != "" {
			line += "#" + plain(it.id) + " "
		}
		if line += "[" + plain(excerpt(cmp.Or(it.status, "pending"), longestArgument)) + "] "; among(finished, strings.ToLower(it.status)) {
			done = append(done, line+excerpt(it.text, longestCommand)+answer)
		} else {
			open = append(open, line+markup.Indent(it.text)+answer)
		}
	}
	if len(open) == 0 && len(done) > 1 {
		return nil, []string{fmt.Sprintf("- all %d items are marked as finished", len(done))}
	}
	return open, done
}
