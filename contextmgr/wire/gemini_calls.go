package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

const (
	// A function's response is an object. Text in front of it goes under
	// geminiTagKey, and text in place of it under geminiOutputKey.
	geminiTagKey    = "_tag"
	geminiOutputKey = "output"

	// madeUpID parts a function's name from its number in the ID of a call that
	// has none. A name cannot contain it.
	madeUpID = "#"
)

func (d geminiDialect) readResponse(rd *reader, part, response rawjson.Value, calls *geminiCalls) {
	name := response.Get("name").Str()
	result := contextmgr.Part{
		Kind:   contextmgr.PartToolResult,
		CallID: calls.answer(response.Get("id").Str(), name),
		Name:   name,
		Text:   geminiResultText(response.Get("response")),
		Sealed: response.Kind() != rawjson.Object || geminiField(part, "thoughtSignature").Present(),
		Open:   geminiField(response, "willContinue").Bool(),
	}
	rd.add(result, part, response, formGeminiResult)
	for _, inner := range response.Get("parts").Elements() {
		if d.readMedia(rd, inner) {
			rd.parts[len(rd.parts)-1].CallID = result.CallID
		}
	}
}

// geminiResultText undoes what [editor.setGeminiResult] does, so that a request
// reads back as the view that it was written from.
func geminiResultText(response rawjson.Value) string {
	tag, keys := response.Get(geminiTagKey), response.Len()
	if tag.Kind() == rawjson.String {
		keys--
	}
	if output := response.Get(geminiOutputKey); keys == 1 && output.Kind() == rawjson.String {
		return tag.Str() + output.Str()
	}
	if tag.Kind() == rawjson.String {
		var patch rawjson.Patch
		patch.Remove(tag)
		response, _ = rawjson.Parse(patch.Apply(response)) // Removing a member leaves valid JSON.
	}
	return tag.Str() + response.Canonical()
}

// geminiCalls pairs the calls of the latest model turn with their responses.
// IDs are optional on both, and without them the name and the order decide.
type geminiCalls struct {
	ids     map[string]bool
	waiting map[string][]string
}

func (c *geminiCalls) startTurn() {
	// Clearing a map costs as much as it ever held, so only small ones are reused.
	if len(c.ids) > 8 {
		*c = geminiCalls{}
	}
	clear(c.ids)
	clear(c.waiting)
}

func (c *geminiCalls) open(id, name string) string {
	if c.ids == nil {
		c.ids, c.waiting = map[string]bool{}, map[string][]string{}
	}
	if id == "" {
		id = name + madeUpID + strconv.Itoa(len(c.waiting[name])+1)
	}
	c.ids[id], c.waiting[name] = true, append(c.waiting[name], id)
	return id
}

func (c *geminiCalls) answer(id, name string) string {
	waiting := c.waiting[name]
	if len(waiting) == 0 {
		return cmp.Or(id, name+madeUpID+"1")
	}
	if c.waiting[name] = waiting[1:]; c.ids[id] {
		return id
	}
	return waiting[0]
}

// geminiID leaves out an ID that was made up when the call was read.
func geminiID(id, name string) string {
	if id == "" || strings.HasPrefix(id, name+madeUpID) {
		return ""
	}
	return rawjson.Quote(id)
}

func calledName(callID string, earlier []contextmgr.Message) string {
	for _, m := range slices.Backward(earlier) {
		for _, p := range m.Parts {
			if p.Kind == contextmgr.PartToolCall && p.CallID == callID {
				return p.Name
			}
		}
	}
	return ""
}
