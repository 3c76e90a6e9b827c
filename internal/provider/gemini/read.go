package gemini

import (
	"cmp"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) Field(root rawjson.Value, name string) rawjson.Value { return field(root, name) }

// field follows camelCase keys, each of which may be in snake_case.
func field(v rawjson.Value, path ...string) rawjson.Value {
	for _, name := range path {
		var found rawjson.Value
		for key, member := range v.Members() {
			if sameField(key, name) && (member.Present() || !found.Present()) {
				found = member
			}
		}
		v = found
	}
	return v
}

func sameField(key, name string) bool {
	return key == name || len(key) > len(name) && strings.Contains(key, "_") && strings.EqualFold(strings.ReplaceAll(key, "_", ""), name)
}

func (API) SystemKey(root rawjson.Value) string {
	if snake := root.Get("system_instruction"); snake.Kind() != rawjson.Missing && !root.Get("systemInstruction").Present() {
		return "system_instruction"
	}
	return "systemInstruction"
}

func (API) ReadSettings(r *provider.Request) {
	config := field(r.Root, "generationConfig")
	r.Model = strings.TrimPrefix(r.Model, "models/")
	r.MaxOutput = max(0, field(config, "maxOutputTokens").Int())
	r.MediaDetail = resolution(field(config, "mediaResolution"))
	r.Partial = field(r.Root, "cachedContent").Str() != ""
	r.Resumable, r.Resumes = true, field(r.Root, "continuationToken").Str() != ""
	r.Plain = field(config, "candidateCount").Int() > 1 || field(config, "responseLogprobs").Bool() ||
		cmp.Or(field(config, "responseMimeType").Str(), "text/plain") != "text/plain" ||
		field(config, "responseSchema").Present() || field(config, "responseJsonSchema").Present() ||
		strings.EqualFold(field(r.Root, "toolConfig", "functionCallingConfig", "mode").Str(), "any")
	for format := range rawjson.OneOrMany(field(config, "responseFormat")) {
		text := format.Get("text")
		mimeType := strings.ToLower(field(text, "mimeType").Str())
		r.Plain = r.Plain || format.Has("audio", "image", "video") || text.Has("schema") ||
			mimeType != "" && !strings.HasPrefix(mimeType, "text") && !strings.HasSuffix(mimeType, "unspecified")
	}
	for _, modality := range field(config, "responseModalities").Elements() {
		r.Plain = r.Plain || !strings.EqualFold(modality.Str(), "text")
	}
}

func (API) ReadSystem(rd *provider.Reader, system rawjson.Value) {
	if system.Kind() == rawjson.String {
		rd.Text(system, system, false)
	} else if rd.Expect(system, "the system instruction", rawjson.Object) {
		readParts(rd, system, &callIDs{})
	}
}

// ReadHistory reads a run of model items as one message, because SDKs record a
// streamed reply as an item for each chunk.
func (API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	var calls callIDs
	rd.Expect(history, "the history", rawjson.Array, rawjson.Object)
	for item := range rawjson.OneOrMany(history) {
		if !rd.Expect(item, "a message", rawjson.Object) {
			return
		}
		switch strings.ToLower(item.Get("role").Str()) {
		case "model", "assistant":
			if len(rd.Items) == 0 {
				calls.startReply()
			}
			readParts(rd, item, &calls)
			rd.EndItem(item)
		case "user", "function", "tool", "":
			rd.FinishRun()
			readParts(rd, item, &calls)
			rd.EndItem(item)
			rd.Finish(contextmgr.RoleUser)
		default:
			rd.FailRole(item)
		}
	}
	rd.FinishRun()
}

func (d API) ReadNative(rd *provider.Reader, role contextmgr.Role, native rawjson.Value) {
	if role == contextmgr.RoleSystem {
		rd.System(native)
	} else {
		d.ReadHistory(rd, native)
	}
}

func readParts(rd *provider.Reader, item rawjson.Value, calls *callIDs) {
	parts := item.Get("parts")
	if item.Get("content").Present() && !parts.Present() {
		rd.Fail(item, `found no "parts" in the message`)
	} else if parts.Present() {
		rd.Expect(parts, "parts", rawjson.Array, rawjson.Object)
	}
	for part := range rawjson.OneOrMany(parts) {
		if rd.Expect(part, "a part", rawjson.Object) {
			readPart(rd, part, calls)
		}
	}
}

func readPart(rd *provider.Reader, part rawjson.Value, calls *callIDs) {
	signed, first := field(part, "thoughtSignature").Present(), len(rd.Parts)
	if part.Get("thought").Bool() && !field(part, "functionCall").Present() {
		rd.Reasoning(part, part.Get("text").Str())
	} else if text := part.Get("text"); len(text.Raw()) > len(`""`) && text.Present() {
		rd.Text(part, text, signed)
	} else if call := field(part, "functionCall"); call.Present() {
		name := call.Get("name").Str()
		rd.Call(contextmgr.Part{CallID: calls.open(call.Get("id").Str(), name), Name: name, Sealed: signed}, part, call.Get("args"))
		rd.Bind(first, call, provider.HasUnknown(call, "name", "args", "id"))
	} else if response := field(part, "functionResponse"); response.Present() {
		readResponse(rd, part, response, signed, calls)
		rd.Bind(first, response, provider.HasUnknown(response, "name", "response", "id", "parts", "willContinue", "will_continue", "scheduling"))
	} else if readMedia(rd, part) {
		rd.Parts[len(rd.Parts)-1].Sealed = signed
	} else {
		for key, member := range part.Members() {
			if member.Kind() == rawjson.Object {
				rd.Opaque(part, key)
				break
			}
		}
	}
}
