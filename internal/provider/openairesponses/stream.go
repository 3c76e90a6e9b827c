package openairesponses

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/openai"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type translator struct {
	*provider.Stream

	// The ID and the finished items that the client has had, and the number that it expects
	// next. Events keep their own numbers until one is left out or added.
	id       string
	shown    []string
	sequence int
	renumber bool

	itemMark, partMark int             // where the open message and its open part began
	partShift          int             // from the provider's index of a part to the client's
	written            strings.Builder // the open part's text, markup and all
	last               provider.Event  // the latest text delta, to copy for held text
	reasoned           bool            // the last item to end was reasoning

	// In a chain, deltas wait until the filter has let all their text through, and then
	// go as they came. passed is what it has let through of them.
	waiting []provider.Event
	passed  string

	items []string
	reply string
}

func (API) NewTranslator(s *provider.Stream) provider.Translator { return &translator{Stream: s} }

func (r *translator) Sequel() provider.Translator {
	return &translator{Stream: r.Stream, id: r.id, shown: r.shown, sequence: r.sequence, renumber: r.Started}
}

// Sending keeps the events numbered with no gap, and has the last list just the items that the
// client has had. That keeps the ID that the stream began with, since OpenAI's SDK refuses another.
func (r *translator) Sending(e provider.Event) provider.Event {
	var patch rawjson.Patch
	if number := e.Data.Get("sequence_number"); number.Present() {
		if r.renumber = r.renumber || r.Holds() && e.KeepsAlive(); !r.renumber {
			r.sequence = number.Int()
		}
		provider.SetInt(&patch, e.Data, "sequence_number", r.sequence)
		r.sequence++
	}
	switch response := e.Data.Get("response"); e.Data.Get("type").Str() {
	case "response.created":
		r.id = response.Get("id").Str()
	case "response.output_item.done":
		if item := e.Data.Get("item"); item.Present() {
			r.shown = append(r.shown, item.Raw())
		}
	case "response.completed", "response.incomplete", "response.failed":
		if r.Continues || r.Own.Hidden > 0 {
			patch.Replace(response.Get("output"), rawjson.NewArray(r.shown))
			provider.SetText(&patch, response.Get("id"), cmp.Or(r.id, response.Get("id").Str()))
		}
	}
	return e.Patched(&patch)
}

func (r *translator) Translate(e provider.Event) {
	kind, item := e.Data.Get("type").Str(), e.Data.Get("item")
	switch kind {
	case "response.output_item.added":
		r.Flush()
		if mark := r.Begin(e); item.Get("type").Str() == "message" {
			r.itemMark = mark
		}
	case "response.output_item.done":
		if r.Flush(); item.Kind() == rawjson.Object {
			r.items = append(r.items, item.Raw())
		}
	}
	// Items may overlap, so each is known by its index.
	if hides(&r.Own, item) || r.Hidden(e) && e.Data.Has("output_index") {
		r.Hide(e)
		r.renumber, r.reasoned = true, r.reasoned && kind != "response.output_item.done"
		return
	}
	var patch rawjson.Patch
	switch e = e.Shifted("content_index", r.partShift); kind {
	case "response.created", "response.queued", "response.in_progress":
		r.Open(r.cleanSnapshot(e))
	case "response.output_item.added":
		added := item.Get("type").Str()
		r.announce(e, added == "message")
		r.Answered = r.Answered || added != "message" && added != "reasoning"
	case "response.content_part.added":
		r.Flush()
		r.partMark = r.Begin(e)
		r.announce(e, e.Data.Get("part", "type").Str() == "output_text")
	case "response.output_text.delta":
		r.addText(e)
	case "response.output_text.annotation.added":
		openai.MoveAnnotations(r.Cleaner, &patch, e.Data.Get("annotation"), r.written.String(), 0)
		r.Pass(e.Patched(&patch))
	case "response.output_text.done":
		r.Flush()
		r.Cleaner.StripText(&patch, e.Data.Get("text"))
		r.Pass(e.Patched(&patch))
	case "response.content_part.done":
		if r.Flush(); stripPart(r.Cleaner, &patch, e.Data.Get("part")) && !r.reasoned && r.Withdraw(e, r.partMark) {
			r.partShift, r.renumber = r.partShift-1, true
		} else {
			r.Pass(e.Patched(&patch))
		}
	case "response.output_item.done":
		r.stopItem(e, item)
	case "response.completed", "response.incomplete":
		response := e.Data.Get("response")
		if response.Get("output").Len() == 0 { // Some servers leave it out of the last event.
			patch.Set(response, "output", rawjson.NewArray(r.items))
		}
		r.reply = patch.Apply(response)
		r.Finish(r.cleanSnapshot(e))
	case "response.failed", "error":
		r.Fail(r.cleanSnapshot(e))
	case "response.refusal.delta":
		r.Answer(e)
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

// announce sends on the start of an item or a part. One for text waits, since it may hold nothing but markup.
func (r *translator) announce(e provider.Event, forText bool) {
	if !forText {
		r.Show(e)
		return
	}
	r.written.Reset()
	r.Text = r.Cleaner.NewRun()
	r.Hold(e)
}

func (r *translator) addText(e provider.Event) {
	r.last = e
	chunk := e.Data.Get("delta").Str()
	r.written.WriteString(chunk)
	if shown := r.Text.Write(chunk); r.Cleaner.Request.Partial {
		r.waiting = append(r.waiting, e)
		r.sendWaiting(shown, false)
	} else if shown != "" || chunk == "" {
		r.SendText(e.WithText(shown, "delta"))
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
		r.SendText(r.last)
		r.passed = r.passed[len(chunk):]
	}
	if r.passed != "" {
		r.SendText(r.last.WithText(r.passed, "delta"))
	}
	r.waiting, r.passed = nil, ""
}

func (r *translator) Flush() {
	rest := r.Text.Flush()
	r.renumber = r.renumber || rest != "" && len(r.waiting) == 0
	r.sendWaiting(rest, true)
}

func (r *translator) stopItem(e provider.Event, item rawjson.Value) {
	var patch rawjson.Patch
	switch gone := stripItem(r.Cleaner, &patch, item, r.reasoned); {
	case gone && r.Withdraw(e, r.itemMark):
		r.Hide(e)
		r.renumber = true
	case r.reasoned:
		r.Show(e.Patched(&patch)) // The client has the reasoning, even if a sequel follows.
	default:
		r.Pass(e.Patched(&patch))
	}
	r.partShift, r.reasoned = 0, item.Get("type").Str() == "reasoning"
}

func (r *translator) Whole() string { return r.reply }
