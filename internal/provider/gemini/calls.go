package gemini

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

const (
	// A function's response is an object. Text in front of it goes under
	// tagKey, and text in place of it under outputKey.
	tagKey    = "_tag"
	outputKey = "output"

	// errorKey is where a function that failed says why.
	errorKey = "error"
)

func readResponse(rd *provider.Reader, part, response rawjson.Value, signed bool, calls *callIDs) {
	name := response.Get("name").Str()
	output := response.Get("response")
	result := contextmgr.Part{
		Kind:   contextmgr.PartToolResult,
		CallID: calls.answer(response.Get("id").Str(), name),
		Name:   name,
		Text:   resultText(output),
		Sealed: response.Kind() != rawjson.Object || signed,
		Open:   field(response, "willContinue").Bool(),
		Failed: reportsError(output.Get(errorKey)),
	}
	rd.Add(result, part, response, provider.FormOwn)
	for _, inner := range response.Get("parts").Elements() {
		if readMedia(rd, inner) {
			rd.Parts[len(rd.Parts)-1].CallID = result.CallID
		}
	}
}

// reportsError allows for tools that always send the key, empty on success.
func reportsError(v rawjson.Value) bool {
	return v.Str() != "" || v.Len() > 0 || v.Bool() || v.Int() != 0
}

// resultText undoes what [API.SetText] does, so that a request
// reads back as the view that it was written from.
func resultText(response rawjson.Value) string {
	tag, keys := response.Get(tagKey), response.Len()
	if tag.Kind() == rawjson.String {
		keys--
	}
	if output := response.Get(outputKey); keys == 1 && output.Kind() == rawjson.String {
		return tag.Str() + output.Str()
	}
	if tag.Kind() == rawjson.String {
		var patch rawjson.Patch
		patch.Remove(tag)
		response = rawjson.Of(patch.Apply(response)) // Removing a member leaves valid JSON.
	}
	return tag.Str() + response.Canonical()
}

func (API) SetText(e *provider.Encoder, s *provider.Slot, text string) {
	response := s.Value.Get("response")
	prefix, prefixed := strings.CutSuffix(text, s.Text)
	switch label := response.Get(tagKey); {
	case prefixed && label.Kind() == rawjson.String:
		e.Patch.Prefix(label, prefix)
	case prefixed && label.Kind() == rawjson.Missing && response.Kind() == rawjson.Object:
		e.Patch.Prepend(response, `"`+tagKey+`":`+rawjson.Quote(prefix))
	default:
		e.Patch.Set(s.Value, "response", rawjson.NewObject(outputKey, rawjson.Quote(text)))
	}
}

// callIDs pairs the calls of the latest model item with their responses.
// IDs are optional on both, and without them the name and the order decide.
type callIDs struct {
	ids     map[string]bool
	waiting map[string][]string
}

func (c *callIDs) startReply() {
	// Clearing a map costs as much as it ever held, so only small ones are reused.
	if len(c.ids) > 8 {
		*c = callIDs{}
	}
	clear(c.ids)
	clear(c.waiting)
}

func (c *callIDs) open(id, name string) string {
	if c.ids == nil {
		c.ids, c.waiting = map[string]bool{}, map[string][]string{}
	}
	if id == "" {
		id = name + provider.MadeUpID + strconv.Itoa(len(c.waiting[name])+1)
	}
	c.ids[id], c.waiting[name] = true, append(c.waiting[name], id)
	return id
}

func (c *callIDs) answer(id, name string) string {
	waiting := c.waiting[name]
	if len(waiting) == 0 {
		return cmp.Or(id, name+provider.MadeUpID+"1")
	}
	if c.waiting[name] = waiting[1:]; c.ids[id] {
		return id
	}
	return waiting[0]
}
