// Package canned has the least that a scripted provider needs to speak each API.
package canned

// API is a path, a request with no messages, and the format of a reply, which
// takes a JSON string and a count of input tokens.
type API struct{ Path, EmptyRequest, ReplyFormat string }

// For returns the texts of the API with that name.
func For(name string) API {
	return map[string]API{
		"openai-chat": {
			"/v1/chat/completions",
			`{"model":"gpt-4o","messages":[]}`,
			`{"choices":[{"message":{"role":"assistant","content":%s},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d}}`,
		},
		"openai-responses": {
			"/v1/responses",
			`{"model":"gpt-4o","input":[]}`,
			`{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}],"usage":{"input_tokens":%d}}`,
		},
		"anthropic": {
			"/v1/messages",
			`{"model":"claude-opus-4-5","max_tokens":4096,"messages":[]}`,
			`{"type":"message","role":"assistant","content":[{"type":"text","text":%s}],"stop_reason":"end_turn","usage":{"input_tokens":%d}}`,
		},
		"gemini": {
			"/v1beta/models/unnamed:generateContent",
			`{"contents":[]}`,
			`{"candidates":[{"content":{"role":"model","parts":[{"text":%s}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d}}`,
		},
		"ollama": {
			"/api/chat",
			`{"model":"unnamed","stream":false,"messages":[]}`,
			`{"message":{"role":"assistant","content":%s},"done":true,"done_reason":"stop","prompt_eval_count":%d}`,
		},
		"bedrock-converse": {
			"/model/anthropic.claude-opus-4-5/converse",
			`{"messages":[]}`,
			`{"output":{"message":{"role":"assistant","content":[{"text":%s}]}},"stopReason":"end_turn","usage":{"inputTokens":%d}}`,
		},
	}[name]
}
