package wire

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

type geminiDialect struct{}

// geminiField follows camelCase keys, each of which may be in snake_case.
func geminiField(v rawjson.Value, path ...string) rawjson.Value {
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

// oneOrMany yields an array's elements, or a lone object that stands for one.
func oneOrMany(v rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if v.Kind() == rawjson.Object {
			yield(v)
			return
		}
		for _, element := range v.Elements() {
			if !yield(element) {
				return
			}
		}
	}
}

func (geminiDialect) keys(root rawjson.Value) (history, system string) {
	if snake := root.Get("system_instruction"); snake.Kind() != rawjson.Missing && !root.Get("systemInstruction").Present() {
		return "contents", "system_instruction"
	}
	return "contents", "systemInstruction"
}

func (geminiDialect) readSettings(r *Request) {
	config := geminiField(r.root, "generationConfig")
	r.Model = strings.TrimPrefix(r.Model, "models/")
	r.MaxOutput = max(0, geminiField(config, "maxOutputTokens").Int())
	r.Partial = geminiField(r.root, "cachedContent").Str() != ""
	r.HiddenSize = geminiField(r.root, "continuationToken").Str() != ""
	r.Plain = geminiField(config, "candidateCount").Int() > 1 || geminiField(config, "responseLogprobs").Bool() ||
		cmp.Or(geminiField(config, "responseMimeType").Str(), "text/plain") != "text/plain" ||
		geminiField(config, "responseSchema").Present() || geminiField(config, "responseJsonSchema").Present() ||
		strings.EqualFold(geminiField(r.root, "toolConfig", "functionCallingConfig", "mode").Str(), "any")
	for _, modality := range geminiField(config, "responseModalities").Elements() {
		r.Plain = r.Plain || !strings.EqualFold(modality.Str(), "text")
	}
}

func (d geminiDialect) readSystem(rd *reader, system rawjson.Value) {
	if system.Kind() == rawjson.String {
		rd.text(system, system, false)
	} else if rd.expect(system, "the system instruction", rawjson.Object) {
		d.readParts(rd, system, &geminiCalls{})
	}
}

// readHistory reads a run of model turns as one message, because SDKs record a
// streamed reply as a turn for each chunk.
func (d geminiDialect) readHistory(rd *reader, history rawjson.Value) {
	var calls geminiCalls
	rd.expect(history, "the history", rawjson.Array, rawjson.Object)
	for turn := range oneOrMany(history) {
		if !rd.expect(turn, "a message", rawjson.Object) {
			return
		}
		switch strings.ToLower(turn.Get("role").Str()) {
		case "model", "assistant":
			if len(rd.items) == 0 {
				calls.startTurn()
			}
			d.readParts(rd, turn, &calls)
			rd.endItem(turn)
		case "user", "function", "tool", "":
			rd.finishRun()
			d.readParts(rd, turn, &calls)
			rd.endItem(turn)
			rd.finish(contextmgr.RoleUser)
		default:
			rd.failRole(turn)
		}
	}
	rd.finishRun()
}

func (d geminiDialect) readNative(rd *reader, role contextmgr.Role, native rawjson.Value) {
	if role == contextmgr.RoleSystem {
		d.readSystem(rd, native)
		rd.finishSystem(native)
	} else {
		d.readHistory(rd, native)
	}
}

func (d geminiDialect) readParts(rd *reader, turn rawjson.Value, calls *geminiCalls) {
	parts := turn.Get("parts")
	if turn.Get("content").Present() && !parts.Present() {
		rd.fail(turn, `found no "parts" in the message`)
	} else if parts.Present() {
		rd.expect(parts, "parts", rawjson.Array, rawjson.Object)
	}
	for part := range oneOrMany(parts) {
		if rd.expect(part, "a part", rawjson.Object) {
			d.readPart(rd, part, calls)
		}
	}
}

func (d geminiDialect) readPart(rd *reader, part rawjson.Value, calls *geminiCalls) {
	signed := geminiField(part, "thoughtSignature").Present()
	if part.Get("thought").Bool() && !geminiField(part, "functionCall").Present() {
		rd.reasoning(part, part.Get("text").Str())
	} else if text := part.Get("text"); len(text.Raw()) > len(`""`) && text.Present() {
		rd.text(part, text, signed)
	} else if call := geminiField(part, "functionCall"); call.Present() {
		name := call.Get("name").Str()
		rd.call(contextmgr.Part{CallID: calls.open(call.Get("id").Str(), name), Name: name, Sealed: signed}, part, call.Get("args"))
	} else if response := geminiField(part, "functionResponse"); response.Present() {
		d.readResponse(rd, part, response, calls)
	} else if d.readMedia(rd, part) {
		rd.parts[len(rd.parts)-1].Sealed = signed
	} else {
		for key, member := range part.Members() {
			if member.Kind() == rawjson.Object {
				rd.opaque(part, key)
				break
			}
		}
	}
}

func (geminiDialect) readMedia(rd *reader, part rawjson.Value) bool {
	file := geminiField(part, "inlineData")
	if !file.Present() {
		file = geminiField(part, "fileData")
	}
	if file.Present() {
		rd.attach(part, attachment{
			mimeType: geminiField(file, "mimeType").Str(),
			detail:   strings.TrimPrefix(strings.ToLower(geminiField(part, "mediaResolution", "level").Str()), "media_resolution_"),
			data:     file.Get("data").Str(),
			ref:      geminiField(file, "fileUri").Str(),
		})
	}
	return file.Present()
}

func (geminiDialect) contentKey(rawjson.Value) string { return "parts" }

func (geminiDialect) textBlock(_ contextmgr.Role, quoted string) string {
	return jsonObject("text", quoted)
}

func (d geminiDialect) compose(m contextmgr.Message, earlier []contextmgr.Message) ([]string, error) {
	s, err := sortParts(m)
	if err != nil {
		return nil, err
	}
	var turns, responses []string
	for _, p := range s.results {
		name := cmp.Or(p.Name, calledName(p.CallID, earlier))
		if name == "" {
			return nil, fmt.Errorf("the result for %q has no Name and follows no call", p.CallID)
		}
		responses = append(responses, jsonObject("functionResponse", jsonObject("id", geminiID(p.CallID, name),
			"name", rawjson.Quote(name), "response", jsonObject(geminiOutputKey, rawjson.Quote(p.Text)))))
	}
	if len(responses) > 0 {
		turns = append(turns, jsonObject("role", `"user"`, "parts", jsonArray(responses)))
	}
	parts := s.blocks(d, func(url string) string { return jsonObject("fileData", jsonObject("fileUri", url)) })
	// Gemini 3 wants a signature on a turn's first call, and takes this one for
	// a call that it did not make.
	signature := `"skip_thought_signature_validator"`
	for _, p := range s.calls {
		if err := checkArguments(p.Text); err != nil {
			return nil, err
		}
		call := jsonObject("id", geminiID(p.CallID, p.Name), "name", rawjson.Quote(p.Name), "args", strings.TrimSpace(p.Text))
		parts, signature = append(parts, jsonObject("functionCall", call, "thoughtSignature", signature)), ""
	}
	if role := `"user"`; len(parts) > 0 {
		if m.Role == contextmgr.RoleAssistant {
			role = `"model"`
		}
		turns = append(turns, jsonObject("role", role, "parts", jsonArray(parts)))
	}
	return turns, nil
}

func (d geminiDialect) composeSystem(text string) string {
	return jsonObject("parts", jsonArray([]string{d.textBlock(contextmgr.RoleSystem, rawjson.Quote(text))}))
}
