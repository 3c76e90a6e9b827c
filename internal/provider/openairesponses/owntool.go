package openairesponses

import (
	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Declare(r *provider.Request, tool contextmgr.Tool) (rawjson.Value, string) {
	return r.Field("tools"), provider.Definition(tool, "parameters", "type", `"function"`, "strict", "false")
}

func calls(item rawjson.Value, own *provider.CallHider) bool {
	return item.Get("type").Str() == "function_call" && own.Owns(item.Get("name").Str())
}

// HideCalls also takes reasoning that led to nothing but those calls, which the
// API would not take back alone.
func (API) HideCalls(own *provider.CallHider, patch *rawjson.Patch, response rawjson.Value) {
	var reasoning []rawjson.Value
	for _, item := range response.Get("output").Elements() {
		switch {
		case calls(item, own):
			patch.Remove(item)
		case item.Get("type").Str() == "reasoning":
			reasoning = append(reasoning, item)
		default:
			reasoning = nil
		}
	}
	for _, item := range reasoning {
		if !patch.Empty() {
			patch.Remove(item)
		}
	}
	hideDefinition(patch, response, own.Tool)
}

// hideDefinition is needed because a reply echoes the request's tools.
func hideDefinition(patch *rawjson.Patch, response rawjson.Value, tool string) {
	for _, definition := range response.Get("tools").Elements() {
		if tool != "" && definition.Get("name").Str() == tool {
			patch.Remove(definition)
		}
	}
}

func (API) Prepend(patch *rawjson.Patch, response, earlier rawjson.Value) {
	provider.PrependElements(patch, response, "output", earlier.Get("output"), nil)
	if text := response.Get("output_text"); text.Kind() == rawjson.String {
		patch.Prefix(text, earlier.Get("output_text").Str())
	}
}

// hides reports whether an event belongs to a call of our tool, and moves the
// others up. Items may overlap, so each is known by its index.
func (r *translator) hides(e provider.Event) (_ provider.Event, hidden bool) {
	index, item := e.Data.Get("output_index"), e.Data.Get("item")
	if !index.Present() {
		return e, calls(item, &r.Own)
	}
	if calls(item, &r.Own) {
		r.own[index.Int()] = true
	}
	before := 0
	for own := range r.own {
		if own < index.Int() {
			before++
		}
	}
	return e.Shifted("output_index", -before), r.own[index.Int()]
}

// asOneResponse makes the last event list just the items that the client has had.
// It keeps the ID that the stream began with, since OpenAI's SDK refuses another.
func (r *translator) asOneResponse(e provider.Event) provider.Event {
	response := e.Data.Get("response")
	var patch rawjson.Patch
	patch.Replace(response.Get("output"), rawjson.NewArray(r.shown))
	if r.id != "" {
		provider.SetText(&patch, response.Get("id"), r.id)
	}
	return e.Patched(&patch)
}
