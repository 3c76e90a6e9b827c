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

func isPlanning(tool string, args rawjson.Value) bool {
	words := nameWords(tool)
	says := func(some string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return among(some, w) })
	}
	if list := itemList(args); list.Present() {
		return says(" todo todos plan task tasks checklist ") || argument(args, " todos plan ").Present()
	}
	// Some agents keep a list one call at a time, and others as a Markdown checklist.
	return says(" task todo ") && (says(" create add ") && args.Has("subject") || says(" update ") && argument(args, idKeys).Present()) ||
		says(" todo todos ") && namesAChange(tool)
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
	earlier := p.answer
	p.answer = bothEnds(gist.Unwrap(result), answerStart, answerEnd)
	one, list := p.readItem(c.args), itemList(c.args)
	switch at := slices.IndexFunc(p.items, func(it item) bool { return it.id == one.id }); {
	case c.args.Get("merge").Bool():
		for _, v := range argument(c.args, " todos plan items tasks ").Elements() {
			p.merge(p.readItem(v))
		}
		p.first = cmp.Or(p.first, c.message)
	case list.Present():
		p.items, p.first = nil, c.message
		for _, v := range list.Elements() {
			p.items = append(p.items, p.readItem(v))
		}
	case one.id != "" && at >= 0:
		p.merge(item{one.id, c.args.Get("subject").Str(), one.status, p.answer})
	case c.args.Has("subject") || one.text != "" && slices.ContainsFunc(nameWords(c.tool), func(w string) bool { return among(" add create ", w) }):
		if match := itemNumber.FindStringSubmatch(result); match != nil {
			one.id = match[1]
		}
		p.items, p.first = append(p.items[max(0, len(p.items)-mostDeeds):], one), cmp.Or(p.first, c.message)
	case one.id != "":
		p.answer = earlier
		return
	default:
		p.items, p.first = nil, c.message
		if text := strings.TrimSpace(commandText(c.args)); text != "" {
			p.items = []item{{text: text, status: "as written", answer: p.answer}}
		}
	}
	p.last = c.message
}

// merge changes what is given of an item, or adds it.
func (p *plan) merge(given item) {
	at := slices.IndexFunc(p.items, func(it item) bool { return it.id == given.id })
	if at < 0 || given.id == "" {
		p.items = append(p.items, given)
		return
	}
	p.items[at] = item{given.id, cmp.Or(given.text, p.items[at].text), cmp.Or(given.status, p.items[at].status), given.answer}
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
