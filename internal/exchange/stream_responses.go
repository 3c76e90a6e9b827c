package exchange

import (
	"strings"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

type responsesStream struct {
	*Stream
	sequel bool

	// From the provider's indexes to the client's.
	itemShift, partShift int

	text textFilter
	last event // the latest text delta, to copy for held text

	// How many events were held before the open message and its open part, or -1
	// once the client has seen them begin.
	heldBeforeItem, heldBeforePart int

	// reasoned says that the last item to end was reasoning.
	reasoned bool

	items []string
	reply string
}

func (r *responsesStream) translate(e event) {
	e = e.shifted("output_index", r.itemShift).shifted("content_index", r.partShift)
	switch e.data.Get("type").Str() {
	case "response.created", "response.queued", "response.in_progress":
		if !r.sequel {
			r.hold(r.cleanSnapshot(e))
		}
	case "response.output_item.added":
		r.startItem(e)
	case "response.content_part.added":
		r.flush()
		r.text, r.heldBeforePart = textFilter{on: r.cleaner.Markup}, len(r.held)
		if e.data.Get("part", "type").Str() == "output_text" {
			r.hold(e)
		} else {
			r.showOther(e)
		}
	case "response.output_text.delta":
		r.addText(e)
	case "response.output_text.done":
		r.flush()
		var patch rawjson.Patch
		r.cleaner.stripText(&patch, e.data.Get("text"))
		r.pass(e.patched(&patch))
	case "response.content_part.done":
		r.stopPart(e)
	case "response.output_item.done":
		r.stopItem(e)
	case "response.completed", "response.incomplete":
		r.recordReply(e.data.Get("response"))
		r.finish(r.cleanSnapshot(e))
	case "response.failed", "error":
		r.fail(r.cleanSnapshot(e))
	case "response.refusal.delta":
		r.answered = true
		r.showOther(e)
	default:
		r.pass(e)
	}
}

func (r *responsesStream) cleanSnapshot(e event) event {
	var patch rawjson.Patch
	r.cleaner.cleanResponse(&patch, e.data.Get("response"))
	return e.patched(&patch)
}

func (r *responsesStream) showOther(e event) {
	r.show(e)
	r.heldBeforeItem, r.heldBeforePart = -1, -1
}

func (r *responsesStream) startItem(e event) {
	r.flush()
	kind := e.data.Get("item", "type").Str()
	if kind == "message" {
		r.text, r.heldBeforeItem, r.partShift = textFilter{on: r.cleaner.Markup}, len(r.held), 0
		r.hold(e)
		return
	}
	r.answered = r.answered || kind != "reasoning"
	r.showOther(e)
}

func (r *responsesStream) addText(e event) {
	r.last = e
	chunk := e.data.Get("delta").Str()
	if shown := r.text.write(chunk); shown != "" || chunk == "" {
		r.sendDelta(shown)
	} else {
		r.renumber = true
	}
}

func (r *responsesStream) sendDelta(text string) {
	if r.text.visible {
		r.heldBeforeItem, r.heldBeforePart = -1, -1
	}
	r.sendText(r.last.withText(text, "delta"), &r.text)
}

func (r *responsesStream) flush() {
	if rest := r.text.flush(); rest != "" {
		r.renumber = true
		r.sendDelta(rest)
	}
}

func (r *responsesStream) stopPart(e event) {
	r.flush()
	var patch rawjson.Patch
	part := e.data.Get("part")
	if part.Get("type").Str() == "output_text" && r.cleaner.stripText(&patch, part.Get("text")) && r.heldBeforePart >= 0 && !r.reasoned {
		r.dropHeld(r.heldBeforePart)
		r.partShift--
		return
	}
	r.pass(e.patched(&patch))
}

func (r *responsesStream) stopItem(e event) {
	r.flush()
	item := e.data.Get("item")
	if item.Kind() == rawjson.Object {
		r.items = append(r.items, item.Raw())
	}
	r.partShift = 0
	var patch rawjson.Patch
	switch gone := r.cleaner.stripItem(&patch, item, r.reasoned); {
	case gone && r.heldBeforeItem >= 0:
		r.dropHeld(r.heldBeforeItem)
		r.itemShift--
	case r.reasoned:
		r.show(e.patched(&patch)) // The client has the reasoning, even if a sequel follows.
	default:
		r.pass(e.patched(&patch))
	}
	r.reasoned = item.Get("type").Str() == "reasoning"
}

// recordReply fills in the output, which some servers leave out of the last event.
func (r *responsesStream) recordReply(response rawjson.Value) {
	var patch rawjson.Patch
	if response.Get("output").Len() == 0 {
		patch.Set(response, "output", "["+strings.Join(r.items, ",")+"]")
	}
	r.reply = patch.Apply(response)
}

func (r *responsesStream) whole() string { return r.reply }
