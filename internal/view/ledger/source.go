package ledger

import (
	"slices"
	"strings"
)

// source names where a text came from: a file, a call, or a speaker.
type source struct {
	name   string
	isFile bool
}

type callSource struct {
	id string
	source

	// message is the one that made the call.
	message  int32
	answered bool
}

// rememberedCalls is more than any one step makes.
const rememberedCalls = 128

func (x *Index) sourceOf(t Text) source {
	switch t.Author {
	case User:
		return source{name: "user"}
	case Agent:
		return source{name: "assistant"}
	case Call:
		s := describeCall(t)
		x.calls = append(x.calls[max(0, len(x.calls)-rememberedCalls):], callSource{id: t.CallID, source: s, message: x.messages})
		return s
	}
	call := x.callOf(t.CallID)
	if call == nil {
		return source{name: "tool"}
	}
	call.answered = true
	return call.source
}

// callOf returns the latest call with an ID. Where one message made several,
// they are answered in their order.
func (x *Index) callOf(id string) *callSource {
	var found *callSource
	for i := range slices.Backward(x.calls) {
		call := &x.calls[i]
		if call.id == id && (found == nil || call.message == found.message && !call.answered) {
			found = call
		}
	}
	return found
}

// describeCall returns the file that a call is about, or else the tool's name
// with the first identifier or name that it was given.
func describeCall(t Text) source {
	s, described := source{name: oneLine(t.Tool)}, false
	walkJSON(t.Body, func(f field) {
		switch k := classify(f.value); {
		case s.isFile || strings.ContainsAny(f.value, " \t\r\n") && properName(f.value) != f.value:
		case k == path && hasExtension(f.value):
			s = source{name: f.value, isFile: true}
		case !described && (k == identifier || len(f.value) <= longestField && k != path && classifyField(f.value) == name):
			s.name, described = s.name+"("+f.value+")", true
		}
	})
	return s
}

// longestLabel is in bytes.
const longestLabel = 48

// oneLine makes a name safe to start a line with.
func oneLine(s string) string {
	if len(s) > longestLabel {
		s = strings.ToValidUTF8(s[:longestLabel], "")
	}
	return strings.Join(strings.Fields(s), " ")
}
