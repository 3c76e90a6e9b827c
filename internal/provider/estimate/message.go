package estimate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Rules say what a provider puts around a message and its parts, in tokens.
type Rules struct {
	message, system int
	call, result    int

	// These are added for each tool, for each of its properties, and again for
	// each property that lies within another.
	eachTool, eachProperty, eachNested int

	// These are the hidden prompts that go with a thinking budget, a response
	// schema, citations, and a ban on parallel calls.
	thinkingPrompt, schemaPrompt, citationPrompt, serialPrompt int

	// Parallel is added once to a message with several calls.
	Parallel int

	// namedResults says that a result repeats the tool's name. Only the call is
	// sure to have it, so the call pays.
	namedResults bool

	// unquoted says that a call's arguments are shown one by one, with strings
	// as they are and not as JSON, each at the further cost of argument.
	unquoted bool
	argument int

	// reasoning is added to each block of it.
	reasoning int

	// forgetful says that reasoning is discarded once its turn is over. Only a
	// message with a call can belong to a turn that is not.
	forgetful bool

	// A signature holds the whole reasoning, encrypted, of which the text may
	// be a summary. It has envelope bytes and then bytesPerToken for each token.
	envelope      int
	bytesPerToken float64

	// streamedOnly says that a signature is billed only if it came from a stream.
	streamedOnly bool

	// EncryptedOnly says that the text of reasoning is not read at all.
	EncryptedOnly bool

	// MediaDetail is the resolution of media that names none of its own.
	MediaDetail string

	// LightPages prices a document as if its pages held little.
	LightPages bool
}

// lightPage is the least that Anthropic documents for a page of a PDF.
const lightPage = 1500

// Counter is a tokenizer that knows a provider's framing.
type Counter struct {
	text contextmgr.Tokenizer
	Rules
	deferred []tool
	binds    bool
}

// BindsReasoning reports whether an edit makes the model do without its earlier reasoning.
func (c *Counter) BindsReasoning() bool { return c.binds }

func (c *Counter) Count(text string) int { return c.text.Count(text) }

func (c *Counter) Estimated() bool {
	e, ok := c.text.(interface{ Estimated() bool })
	return ok && e.Estimated()
}

func (c *Counter) CountMedia(m contextmgr.Media) int {
	m.Detail = cmp.Or(m.Detail, c.MediaDetail)
	tokens := framing.Media(m.Width, m.Height, m.Pages, m.Duration)
	if t, ok := c.text.(interface{ CountMedia(contextmgr.Media) int }); ok {
		tokens = t.CountMedia(m)
	}
	if c.LightPages && m.Pages > 0 {
		return min(tokens, m.Pages*lightPage)
	}
	return tokens
}

func (c *Counter) CountMessage(m contextmgr.Message) int {
	total, calls := c.message, 0
	if instructs(m) {
		total = c.system
	}
	for _, p := range m.Parts {
		switch {
		case p.Kind == contextmgr.PartToolCall:
			calls++
			total += c.call + c.Count(p.Name) + c.arguments(p.Text)
			if c.namedResults {
				total += c.Count(p.Name)
			}
		case p.Kind == contextmgr.PartToolResult:
			total += c.result + c.Count(p.Text)
		case p.Kind == contextmgr.PartOpaque:
			total += c.Count(p.Text) + c.foundTools(p.Text)
		case p.Media != nil:
			total += c.CountMedia(*p.Media)
		case p.Kind != contextmgr.PartReasoning:
			total += c.Count(p.Text)
		}
	}
	if name := speaker(m, calls); name != "" {
		total += 1 + c.Count(name)
	}
	if calls > 1 {
		total += c.Parallel
	}
	if m.Role == contextmgr.RoleAssistant && (!c.forgetful || slices.ContainsFunc(m.Parts, continuesTurn)) {
		total += c.thoughts(m)
	}
	return total
}

func instructs(m contextmgr.Message) bool {
	return m.Role == contextmgr.RoleSystem || m.Role == contextmgr.RoleDeveloper
}

// foundTools returns the cost of the deferred tools that an opaque part refers
// to. Claude is shown their definitions in its place.
func (c *Counter) foundTools(text string) (total int) {
	for line := range strings.Lines(text) {
		name, refers := strings.CutPrefix(strings.TrimSpace(line), "tool_name: ")
		if !refers {
			continue
		}
		if i := slices.IndexFunc(c.deferred, func(t tool) bool { return t.name == name }); i >= 0 {
			total += c.claudeTool(c.deferred[i], c.text)
		}
	}
	return total
}

// continuesTurn takes in opaque parts, which may be a server's tool calls.
func continuesTurn(p contextmgr.Part) bool {
	return p.Kind == contextmgr.PartToolCall || p.Kind == contextmgr.PartOpaque
}

func (c *Counter) arguments(text string) int {
	if !c.unquoted {
		return c.Count(text)
	}
	object := rawjson.Of(text)
	if object.Kind() != rawjson.Object {
		return c.Count(text)
	}
	total := 0
	for key, value := range object.Members() {
		shown := value.Raw()
		if value.Kind() == rawjson.String {
			shown = value.Str()
		}
		total += c.argument + c.Count(key) + c.Count(shown)
	}
	// A count that is given as exact gets no margin, so it must cover a server that
	// shows the model the JSON, escapes and all.
	if !c.Estimated() {
		return max(total, c.Count(text)-c.call)
	}
	return total
}

// thoughts returns the cost of a message's reasoning, shown and encrypted.
func (c *Counter) thoughts(m contextmgr.Message) int {
	total, shownBytes, signed := 0, 0, false
	for _, p := range m.Parts {
		signed = signed || p.Sealed
		if p.Kind == contextmgr.PartReasoning && !c.EncryptedOnly {
			total, shownBytes = total+c.reasoning+c.Count(p.Text), shownBytes+len(p.Text)
		}
	}
	if !signed {
		return total
	}
	return total + int(float64(max(0, c.encryptedSize(rawjson.Of(m.Native))-shownBytes))/c.bytesPerToken)
}

// encryptedSize returns how many bytes of reasoning the signatures in v hold.
func (c *Counter) encryptedSize(v rawjson.Value) (size int) {
	for _, element := range v.Elements() {
		size += c.encryptedSize(element)
	}
	for key, member := range v.Members() {
		switch {
		case key == "input" || key == "args": // a tool's arguments may use any name
		case member.Kind() != rawjson.String:
			size += c.encryptedSize(member)
		case c.streamedOnly && inOnePiece(member.Str()):
		case key == "signature", key == "thoughtSignature", key == "thought_signature", key == "encrypted_content", key == "redactedContent",
			key == "data" && (v.Get("type").Str() == "redacted_thinking" || strings.HasPrefix(v.Get("type").Str(), "reasoning.")):
			size += max(0, len(member.Raw())*3/4-c.envelope)
		}
	}
	return size
}

// speaker returns the name that a Chat message may give its author.
func speaker(m contextmgr.Message, calls int) string {
	if m.Speaker != "" || calls > 0 || m.Role == contextmgr.RoleTool || !strings.Contains(m.Native, `"name"`) {
		return m.Speaker
	}
	return rawjson.Of(m.Native).Get("name").Str()
}
