package strict

import (
	"encoding/json"
	"maps"
	"slices"
)

// geminiParts cuts the thinking and the text with split. Calls come whole,
// unless a stream was asked for their arguments in pieces.
func geminiParts(a answer, split func(string) []string) []object {
	var parts []object
	for _, piece := range split(a.Thinking) {
		parts = append(parts, object{"text": piece, "thought": true})
	}
	for _, piece := range split(a.Text) {
		parts = append(parts, object{"text": piece})
	}
	for i, call := range a.Calls {
		part := object{"functionCall": object{"id": call.ID, "name": call.Name, "args": json.RawMessage(call.Arguments)}}
		if i == 0 && !olderThan(a.Model, firstWithSignatures) {
			part["thoughtSignature"] = []byte(digest(call.ID)) // bytes, so that it is base64
		}
		parts = append(parts, part)
		if a.Stream && a.piecedCalls {
			part["functionCall"] = object{"id": call.ID, "name": call.Name, "willContinue": true}
			parts = append(parts, argumentPieces(call, split)...)
		}
	}
	if parts == nil {
		return []object{{"text": ""}}
	}
	return parts
}

// argumentPieces follow the part that names a call. The arguments must be strings or numbers.
func argumentPieces(call Call, split func(string) []string) (parts []object) {
	arguments, _ := decode([]byte(call.Arguments))
	add := func(name, kind string, value any) {
		parts = append(parts, object{"functionCall": object{"partialArgs": []object{{"jsonPath": "$." + name, kind: value}}, "willContinue": true}})
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if number, ok := arguments[name].(json.Number); ok {
			add(name, "numberValue", number)
		}
		for _, piece := range split(arguments.text(name)) {
			add(name, "stringValue", piece)
		}
	}
	return append(parts, object{"functionCall": object{}})
}

func geminiChunk(a answer, parts []object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	usage := object{"promptTokenCount": a.Tokens, "totalTokenCount": a.Tokens}
	if a.Cached > 0 {
		usage["cachedContentTokenCount"] = a.Cached
	}
	if last {
		candidate["finishReason"] = a.stopReason("STOP", "STOP", "MAX_TOKENS")
		usage["candidatesTokenCount"], usage["totalTokenCount"] = a.outputTokens(), a.Tokens+a.outputTokens()
	}
	return object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": a.Model, "responseId": a.id("resp")}
}

func geminiResponse(a answer) object {
	whole := func(text string) []string {
		if text == "" {
			return nil
		}
		return []string{text}
	}
	return geminiChunk(a, geminiParts(a, whole), true)
}

func geminiStream(a answer) []event {
	var events []event
	parts := geminiParts(a, a.pieces)
	for i := range parts {
		events = append(events, event{data: encode(geminiChunk(a, parts[i:i+1], i == len(parts)-1))})
	}
	return events
}
