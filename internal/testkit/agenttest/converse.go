package agenttest

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

var errBadFrame = errors.New("a frame is cut short or fails its checksum")

// readFrames returns the payloads of an AWS event stream, each with its name as "event".
func readFrames(stream []byte) (events []Object, err error) {
	const prelude, checksum = 12, 4
	word := func(at int) int { return int(binary.BigEndian.Uint32(stream[at:])) }
	summed := func(size int) bool { return int(crc32.ChecksumIEEE(stream[:size])) == word(size) }
	for len(stream) > 0 {
		if len(stream) < prelude || !summed(prelude-checksum) {
			return nil, errBadFrame
		}
		start, end := prelude+word(4), word(0)-checksum
		if start > end || word(0) > len(stream) || !summed(end) {
			return nil, errBadFrame
		}
		headers := readHeaders(stream[prelude:start])
		if headers[":message-type"] != "event" {
			return nil, fmt.Errorf("the stream failed: %v %s", headers, stream[start:end])
		}
		e := Object{"event": headers[":event-type"]}
		if err := json.Unmarshal(stream[start:end], &e); err != nil {
			return nil, err
		}
		events, stream = append(events, e), stream[end+checksum:]
	}
	return events, nil
}

// readHeaders returns nil unless all are strings, as Bedrock's are.
func readHeaders(data []byte) map[string]string {
	const stringType = 7
	headers := map[string]string{}
	for len(data) > 0 {
		kindAt := 1 + int(data[0])
		start := kindAt + 3
		if start > len(data) || data[kindAt] != stringType {
			return nil
		}
		end := start + int(binary.BigEndian.Uint16(data[kindAt+1:]))
		if end > len(data) {
			return nil
		}
		headers[string(data[1:kindAt])], data = string(data[start:end]), data[end:]
	}
	return headers
}

func joinConverse(stream string) (Object, error) {
	events, err := readFrames([]byte(stream))
	if err != nil {
		return nil, err
	}
	stop := slices.IndexFunc(events, func(e Object) bool { return e["event"] == "messageStop" })
	if stop < 0 {
		return nil, errUnfinished
	}
	if events[0]["event"] != "messageStart" || stop != len(events)-2 || events[stop+1]["event"] != "metadata" {
		return nil, fmt.Errorf("the stream must have one start, one stop and then its metadata: %v", events)
	}
	blocks := []any{}
	var open []Object
	for _, e := range events[1:stop] {
		if index, ok := number(e, "contentBlockIndex"); !ok || index != len(blocks) || e["event"] == "contentBlockStart" && open != nil {
			return nil, fmt.Errorf("an event is out of order: %v", e)
		}
		if open = append(open, e); e["event"] == "contentBlockStop" {
			block, err := joinBlock(open)
			if err != nil {
				return nil, err
			}
			blocks, open = append(blocks, block), nil
		}
	}
	if open != nil {
		return nil, errUnfinished
	}
	return Object{"output": Object{"message": Object{"role": "assistant", "content": blocks}}}, nil
}

func joinBlock(events []Object) (Object, error) {
	joined := func(path ...any) (whole string) {
		for _, e := range events {
			whole += text(e["delta"], path...)
		}
		return whole
	}
	call, isCall := at(events[0], "start", "toolUse").(Object)
	switch input := joined("toolUse", "input"); {
	case isCall && json.Valid([]byte(input)):
		call["input"] = json.RawMessage(input)
		return Object{"toolUse": call}, nil
	case isCall || input != "":
		return nil, fmt.Errorf("a call lacks its start or its input: %v", events)
	case at(events[0], "delta", "reasoningContent") != nil:
		thought := Object{"text": joined("reasoningContent", "text"), "signature": joined("reasoningContent", "signature")}
		return Object{"reasoningContent": Object{"reasoningText": thought}}, nil
	}
	return Object{"text": joined("text")}, nil
}
