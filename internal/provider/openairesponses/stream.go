package openairesponses

import (
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type translator struct {
	*provider.Stream

	// The items that the client has had, and the number that it expects next.
	sent, sequence int
	renumber       bool

	// From the provider's indexes to the client's.
	itemShift, partShift int

	written strings.Builder // the open part's text, markup and all
	last    provider.Event  // the latest text delta, to copy for held text

	// In a chain, deltas wait until the filter has let all their text through, and then
	// go as they came. passed is what it has let through of them.
	waiting []provider.Event
	passed  string

	// How many events were held before the open message and its open part, or -1
	// once the client has seen them begin.
	heldBeforeItem, heldBeforePart int

	// reasoned says that the last item to end was reasoning.
	reasoned bool

	// own holds the provider's indexes of the calls of our tool.
	own map[int]bool

	// The ID and the finished items that the client has had.
	id    string
	shown []string

	items []string
	reply string
}

func (API) NewTranslator(s *provider.Stream) provider.Translator {
	return &translator{Stream: s, own: map[int]bool{}}
}

func (r *translator) Sequel() provider.Translator {
	return &translator{
		Stream: r.Stream, own: map[int]bool{}, id: r.id, shown: r.shown,
		renumber: r.Started, itemShift: r.sent, sent: r.sent, sequence: r.sequence,
	}
}

// Sending keeps the events numbered with no gap.
func (r *translator) Sending(e provider.Event) provider.Event {
	if number := e.Data.Get("sequence_number"); number.Present() {
		if r.renumber = r.renumber || r.Held() > 0 && e.KeepsAlive(); r.renumber {
			e = e.Shifted("sequence_number", r.sequence-number.Int())
		}
		r.sequence = e.Data.Get("sequence_number").Int() + 1
	}
	switch e.Data.Get("type").Str() {
	case "response.created":
		r.id = e.Data.Get("response", "id").Str()
	case "response.output_item.added":
		r.sent++
	case "response.output_item.done":
		if item := e.Data.Get("item"); item.Present() {
			r.shown = append(r.shown, item.Raw())
		}
	case "response.completed", "response.incomplete", "response.failed":
		if r.Continues || len(r.own) > 0 {
			return r.asOneResponse(e)
		}
	}
	return e
}

func (r *translator) Translate(e provider.Event) {
	e, hidden := r.hides(e)
	if hidden {
		if r.Flush(); e.Data.Get("type").Str() == "response.output_item.done" {
			r.items, r.reasoned = append(r.items, e.Data.Get("item").Raw()), false
		}
		r.renumber = true
		return
	}
	e = e.Shifted("output_index", r.itemShift).Shifted("content_index", r.partShift)
	switch e.Data.Get("type").Str() {
	case "response.created", "response.queued", "response.in_progress":
		r.Open(r.cleanSnapshot(e))
	case "response.output_item.added":
		r.startItem(e)
	case "response.content_part.added":
		r.Flush()
		r.written.Reset()
		r.Text, r.heldBeforePart = r.Cleaner.NewRun(), r.Held()
		if e.Data.Get("part", "type").Str() == "output_text" {
			r.Hold(e)
		} else {
			r.showOther(e)
		}
	case "response.output_text.delta":
		r.addText(e)
	case "response.output_text.annotation.added":
		var patch rawjson.Patch
		openai.MoveAnnotations(r.Cleaner, &patch, e.Data.Get("annotation"), r.written.String(), 0)
		r.Pass(e.Patched(&patch))
	case "response.output_text.done":
		r.Flush()
		var patch rawjson.Patch
		r.Cleaner.StripText(&patch, e.Data.Get("text"))
		r.Pass(e.Patched(&patch))
	case "response.content_part.done":
		r.stopPart(e)
	case "response.output_item.done":
		r.stopItem(e)
	case "response.completed", "response.incomplete":
		r.recordReply(e.Data.Get("response"))
		r.Finish(r.cleanSnapshot(e))
	case "response.failed", "error":
		r.Fail(r.cleanSnapshot(e))
	case "response.refusal.delta":
		r.Answered = true
		r.showOther(e)
	default:
		r.Pass(e)
	}
}

func (r *translator) cleanSnapshot(e provider.Event) provider.Event {
	var patch rawjson.Patch
	API{}.CleanReply(r.Cleaner, &patch, e.Data.Get("response"))
	hideDefinition(&patch, e.Data.Get("response"), r.Cleaner.OwnTool)
	return e.Patched(&patch)
}

func (r *translator) showOther(e provider.Event) {
	r.Show(e)
	r.heldBeforeItem, r.heldBeforePart = -1, -1
}

func (r *translator) startItem(e provider.Event) {
	r.Flush()
	kind := e.Data.Get("item", "type").Str()
	if kind == "message" {
		r.written.Reset()
		r.Text, r.heldBeforeItem, r.partShift = r.Cleaner.NewRun(), r.Held(), 0
		r.Hold(e)
		return
	}
	r.Answered = r.Answered || kind != "reasoning"
	r.showOther(e)
}

func (r *translator) addText(e provider.Event) {
	r.last = e
	chunk := e.Data.Get("delta").Str()
	r.written.WriteString(chunk)
	if shown := r.Text.Write(chunk); r.Cleaner.Request.Partial {
		r.waiting = append(r.waiting, e)
		r.sendWaiting(shown, false)
	} else if shown != "" || chunk == "" {
		r.sendDelta(shown)
	} else {
		r.renumber = true
	}
}

// sendWaiting joins the deltas that wait only if the filter has taken something out.
func (r *translator) sendWaiting(shown string, ended bool) {
	for r.passed += shown; len(r.waiting) > 0; r.waiting = r.waiting[1:] {
		r.last = r.waiting[0]
		chunk := r.last.Data.Get("delta").Str()
		if !strings.HasPrefix(r.passed, chunk) {
			if !ended && strings.HasPrefix(chunk, r.passed) {
				return
			}
			r.renumber = true
			break
		}
		r.sendDelta(chunk)
		r.passed = r.passed[len(chunk):]
	}
	if r.passed != "" {
		r.sendDelta(r.passed)
	}
	r.waiting, r.passed = nil, ""
}

func (r *translator) sendDelta(text string) {
	if r.Text.Visible {
		r.heldBeforeItem, r.heldBeforePart = -1, -1
	}
	r.SendText(r.last.WithText(text, "delta"))
}

func (r *translator) Flush() {
	rest := r.Text.Flush()
	r.renumber = r.renumber || rest != "" && len(r.waiting) == 0
	r.sendWaiting(rest, true)
}

func (r *translator) stopPart(e provider.Event) {
	r.Flush()
	var patch rawjson.Patch
	part := e.Data.Get("part")
	moveAnnotations(r.Cleaner, &patch, part)
	if part.Get("type").Str() == "output_text" && r.Cleaner.StripText(&patch, part.Get("text")) && r.heldBeforePart >= 0 && !r.reasoned {
		r.DropHeld(r.heldBeforePart)
		r.partShift, r.renumber = r.partShift-1, true
		return
	}
	r.Pass(e.Patched(&patch))
}

func (r *translator) stopItem(e provider.Event) {
	r.Flush()
	item := e.Data.Get("item")
	if item.Kind() == rawjson.Object {
		r.items = append(r.items, item.Raw())
	}
	r.partShift = 0
	var patch rawjson.Patch
	switch gone := stripItem(r.Cleaner, &patch, item, r.reasoned); {
	case gone && r.heldBeforeItem >= 0:
		r.DropHeld(r.heldBeforeItem)
		r.itemShift, r.renumber = r.itemShift-1, true
	case r.reasoned:
		r.Show(e.Patched(&patch)) // The client has the reasoning, even if a sequel follows.
	default:
		r.Pass(e.Patched(&patch))
	}
	r.reasoned = item.Get("type").Str() == "reasoning"
}

// recordReply fills in the output, which some servers leave out of the last event.
func (r *translator) recordReply(response rawjson.Value) {
	var patch rawjson.Patch
	if response.Get("output").Len() == 0 {
		patch.Set(response, "output", "["+strings.Join(r.items, ",")+"]")
	}
	r.reply = patch.Apply(response)
}

func (r *translator) Whole() string { return r.reply }
