package strict

import (
	"fmt"
	"maps"
)

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func summaryText(text string) object { return object{"type": "summary_text", "text": text} }

func responsesItems(a answer) []object {
	items, suffix := []object{}, a.reasonedSuffix()
	if a.Thinking != "" {
		items = append(items, object{
			"type": "reasoning", "id": a.id("rs"), "summary": []object{summaryText(a.Thinking)}, "encrypted_content": digest(a.Thinking),
		})
	}
	if a.Text != "" {
		items = append(items, object{
			"type": "message", "id": a.id("msg") + suffix, "role": "assistant", "status": "completed", "content": []object{outputText(a.Text)},
		})
	}
	for i, call := range a.Calls {
		items = append(items, object{
			"type": "function_call", "id": fmt.Sprintf("%s_%d%s", a.id("fc"), i, suffix), "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	return items
}

func responsesEnvelope(a answer, status string) object {
	return object{"id": a.id("resp"), "object": "response", "created_at": 1, "model": a.Model, "status": status, "output": []object{}, "error": nil}
}

func responsesResponse(a answer) object {
	response := responsesEnvelope(a, "completed")
	response["output"] = responsesItems(a)
	response["usage"] = object{
		"input_tokens": a.Tokens, "output_tokens": a.outputTokens(), "total_tokens": a.Tokens + a.outputTokens(),
		"input_tokens_details": object{"cached_tokens": a.Cached},
	}
	if reason := a.stopReason("", "", "max_output_tokens"); reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return response
}

// A sequence numbers the events of a Responses stream.
type sequence []event

func openSequence(a answer) sequence {
	var s sequence
	s.send("response.created", object{"response": responsesEnvelope(a, "in_progress")})
	s.send("response.in_progress", object{"response": responsesEnvelope(a, "in_progress")})
	return s
}

func (s *sequence) send(kind string, fields ...object) {
	data := object{"sequence_number": len(*s)}
	for _, more := range fields {
		maps.Copy(data, more)
	}
	*s = append(*s, named(kind, data))
}

func responsesStream(a answer) []event {
	s := openSequence(a)
	for i, item := range responsesItems(a) {
		s.sendItem(a, item, i)
	}
	response := responsesResponse(a)
	s.send("response."+response.text("status"), object{"response": response})
	return s
}

func (s *sequence) sendItem(a answer, item object, index int) {
	place := object{"output_index": index, "item_id": item["id"]}
	open := func(unfinished object) {
		opening := maps.Clone(item)
		maps.Copy(opening, unfinished)
		s.send("response.output_item.added", object{"output_index": index, "item": opening})
	}
	spell := func(kind, field, text string) {
		for _, piece := range a.pieces(text) {
			s.send(kind+".delta", place, object{"delta": piece})
		}
		s.send(kind+".done", place, object{field: text})
	}
	switch item.kind() {
	case "reasoning":
		open(object{"summary": []object{}})
		place["summary_index"] = 0
		s.send("response.reasoning_summary_part.added", place, object{"part": summaryText("")})
		spell("response.reasoning_summary_text", "text", a.Thinking)
		s.send("response.reasoning_summary_part.done", place, object{"part": summaryText(a.Thinking)})
	case "message":
		open(object{"status": "in_progress", "content": []object{}})
		place["content_index"] = 0
		s.send("response.content_part.added", place, object{"part": outputText("")})
		spell("response.output_text", "text", a.Text)
		s.send("response.content_part.done", place, object{"part": outputText(a.Text)})
	default:
		open(object{"status": "in_progress", "arguments": ""})
		spell("response.function_call_arguments", "arguments", item.text("arguments"))
	}
	s.send("response.output_item.done", object{"output_index": index, "item": item})
}

// responsesFailure is an error that arrives inside a stream, under status 200.
func responsesFailure(a answer, detail any) []event {
	s := openSequence(a)
	s.send("error", object{"error": detail})
	response := responsesEnvelope(a, "failed")
	response["error"] = detail
	s.send("response.failed", object{"response": response})
	return s
}
