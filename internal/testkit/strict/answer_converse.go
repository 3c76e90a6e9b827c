package strict

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"strings"
)

var eventStream = framing{"application/vnd.amazon.eventstream", binaryFrame}

// binaryFrame writes two lengths and their checksum, the headers, the payload,
// and a checksum of it all.
func binaryFrame(e event) []byte {
	const stringType, overhead = 7, 16
	var headers []byte
	for _, header := range [][2]string{{":event-type", e.name}, {":content-type", "application/json"}, {":message-type", "event"}} {
		headers = append(append(headers, byte(len(header[0]))), header[0]...)
		headers = append(binary.BigEndian.AppendUint16(append(headers, stringType), uint16(len(header[1]))), header[1]...)
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(e.data)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), e.data...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

// converseMetadata leaves cached tokens out of inputTokens, but not of the total.
func converseMetadata(a answer) object {
	return object{"metrics": object{"latencyMs": 1}, "usage": object{
		"inputTokens": a.Tokens - a.readFromCache() - a.Written, "cacheReadInputTokens": a.readFromCache(), "cacheWriteInputTokens": a.Written,
		"outputTokens": a.outputTokens(), "totalTokens": a.Tokens + a.outputTokens(),
	}}
}

func converseResponse(a answer) object {
	content := []object{}
	if a.Thinking != "" {
		content = append(content, object{"reasoningContent": object{"reasoningText": object{"text": a.Thinking, "signature": a.binding.sign(a.Thinking)}}})
	}
	if a.Text != "" {
		content = append(content, object{"text": a.Text})
	}
	for _, call := range a.Calls {
		content = append(content, object{"toolUse": object{"toolUseId": call.ID, "name": call.Name, "input": json.RawMessage(call.Arguments)}})
	}
	response := converseMetadata(a)
	response["output"], response["stopReason"] = object{"message": object{"role": "assistant", "content": content}}, anthropicStop(a)
	return response
}

// converseStream opens only a call's block with an event. Like the service, it
// pads each event, in "p".
func converseStream(a answer) []event {
	var events []event
	send := func(name string, data object) {
		data["p"] = strings.Repeat("a", 1+len(events)%9)
		events = append(events, event{name, encode(data)})
	}
	index := 0
	delta := func(delta object) { send("contentBlockDelta", object{"contentBlockIndex": index, "delta": delta}) }
	stop := func() {
		send("contentBlockStop", object{"contentBlockIndex": index})
		index++
	}
	send("messageStart", object{"role": "assistant"})
	if a.Thinking != "" {
		for _, piece := range a.pieces(a.Thinking) {
			delta(object{"reasoningContent": object{"text": piece}})
		}
		delta(object{"reasoningContent": object{"signature": a.binding.sign(a.Thinking)}})
		stop()
	}
	if a.Text != "" {
		for _, piece := range a.pieces(a.Text) {
			delta(object{"text": piece})
		}
		stop()
	}
	for _, call := range a.Calls {
		send("contentBlockStart", object{"contentBlockIndex": index, "start": object{"toolUse": object{"toolUseId": call.ID, "name": call.Name}}})
		for _, piece := range a.pieces(call.Arguments) {
			delta(object{"toolUse": object{"input": piece}})
		}
		stop()
	}
	send("messageStop", object{"stopReason": anthropicStop(a)})
	send("metadata", converseMetadata(a))
	return events
}
