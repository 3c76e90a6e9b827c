package ollama

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func (API) ReadSettings(r *provider.Request) {
	options, format := r.Root.Get("options"), r.Root.Get("format")
	r.Stream = r.Root.Get("stream").Raw() != "false"
	r.Window = max(0, options.Get("num_ctx").Int())
	r.MaxOutput = max(0, options.Get("num_predict").Int()) // -1 and -2 set no limit
	r.Plain = format.Present() && format.Raw() != `""` || r.Root.Get("logprobs").Bool()
	r.Hosted = strings.HasSuffix(r.Model, ":cloud") || strings.HasSuffix(r.Model, "-cloud")
	r.HistoryOptional = r.Model != "" // It then only loads the model.
}

func (API) ReadHistory(rd *provider.Reader, history rawjson.Value) {
	var waiting unanswered
	rd.EachMessage(history, func(message rawjson.Value) { readMessage(rd, message, &waiting) })
}

func readMessage(rd *provider.Reader, message rawjson.Value, waiting *unanswered) {
	role, content := contextmgr.Role(strings.ToLower(message.Get("role").Str())), message.Get("content")
	if content.Present() {
		rd.Expect(content, "content", rawjson.String)
	}
	answers := ""
	switch role {
	case contextmgr.RoleSystem, contextmgr.RoleDeveloper, contextmgr.RoleUser:
		rd.Text(content, content, false)
	case contextmgr.RoleAssistant:
		if thinking := message.Get("thinking"); thinking.Str() != "" {
			rd.Reasoning(thinking, thinking.Str())
		}
		rd.Text(content, content, false)
		readCalls(rd, message.Get("tool_calls"), waiting)
	case contextmgr.RoleTool:
		name := message.First("tool_name", "name").Str()
		answers = waiting.answer(message.Get("tool_call_id").Str(), name)
		rd.Add(contextmgr.Part{Kind: contextmgr.PartToolResult, CallID: answers, Name: name, Text: content.Str()}, message, content, provider.FormContent)
	default:
		rd.FailRole(message)
	}
	for _, image := range message.Get("images").Elements() {
		rd.Attach(image, provider.Attachment{MIMEType: "image", Data: image.Str()})
		p := &rd.Parts[len(rd.Parts)-1]
		if p.CallID = answers; p.Media != nil {
			scaleDown(p.Media)
		}
	}
	rd.EndItem(message)
	rd.Finish(role)
}

// scaleDown gives an image the size that costs about 768 tokens, which is what Ollama
// allows for any. At its full size, one photo would seem to fill a usual window.
func scaleDown(image *contextmgr.Media) {
	const side = 750
	if area := float64(image.Width) * float64(image.Height); area == 0 {
		image.Width, image.Height = side, side
	} else if by := side / math.Sqrt(area); by < 1 {
		image.Width, image.Height = max(1, int(by*float64(image.Width))), max(1, int(by*float64(image.Height)))
	}
}

func readCalls(rd *provider.Reader, calls rawjson.Value, waiting *unanswered) {
	*waiting = (*waiting)[:0]
	seen := map[string]int{}
	rd.Objects(calls, "tool_calls", "a tool call", func(call rawjson.Value) {
		id, name := call.Get("id").Str(), call.Get("function", "name").Str()
		if id == "" {
			seen[name]++
			id = name + provider.MadeUpID + strconv.Itoa(seen[name])
		}
		*waiting = append(*waiting, openCall{id, name})
		rd.Call(contextmgr.Part{CallID: id, Name: name}, call, call.Get("function", "arguments"))
	})
}

type openCall struct{ id, name string }

// unanswered holds the calls of the latest reply that have had no result.
type unanswered []openCall

// answer returns the ID of the call that a result is for. A result need give neither
// the ID nor the name, and then the order decides.
func (u *unanswered) answer(id, name string) string {
	if len(*u) == 0 {
		return cmp.Or(id, name+provider.MadeUpID+"1")
	}
	// Results come nearly in order, and a bound keeps a hostile history from taking long.
	const farthest = 256
	calls := *u
	near := calls[:min(len(calls), farthest)]
	at := slices.IndexFunc(near, func(c openCall) bool { return c.id == id })
	if at < 0 {
		at = max(0, slices.IndexFunc(near, func(c openCall) bool { return c.name == name }))
	}
	found := calls[at].id
	copy(calls[1:], calls[:at])
	*u = calls[1:]
	return found
}
