package render

import (
	"math"
	"slices"
	"strconv"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/config"
	"github.com/winnow/winnow/internal/content"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/history"
)

// The methods that a Tokenizer may have besides Count.
type (
	estimator      interface{ Estimated() bool }
	mediaCounter   interface{ CountMedia(message.Media) int }
	messageCounter interface{ CountMessage(message.Message) int }
	binder         interface{ BindsReasoning() bool }
)

// Counter is a Tokenizer with its optional methods filled in.
type Counter struct {
	config.Tokenizer
	Message   func(message.Message) int
	Estimated bool

	// Fingerprint tells tokenizers apart by their counts, which works across restarts.
	Fingerprint content.Digest

	// Notes remembers the counts of the few texts that we write ourselves.
	Notes map[string]int

	// droppedThrough is the last message whose reasoning the model will not be given.
	droppedThrough message.ID
}

func NewCounter(t config.Tokenizer) *Counter {
	if t == nil {
		t = roughTokenizer{}
	}
	c := &Counter{Tokenizer: t, Notes: map[string]int{}}
	if e, ok := t.(estimator); ok {
		c.Estimated = e.Estimated()
	}
	c.Message = c.sumParts
	if m, ok := t.(messageCounter); ok {
		c.Message = m.CountMessage
	}
	counts := []string{strconv.FormatBool(c.Estimated)}
	for _, m := range sampleMessages() {
		counts = append(counts, strconv.Itoa(c.Message(m)))
	}
	c.Fingerprint = content.Hash(counts...) | 1
	return c
}

func sampleMessages() []message.Message {
	return []message.Message{
		message.WithText(message.RoleUser, "Whether antidisestablishmentarianism fits depends on who is counting, 1234567 times over."),
		message.WithText(message.RoleUser, "数え方はモデルによって違う。Счёт зависит от модели. 🙂"),
		{Role: message.RoleAssistant, Parts: []message.Part{
			{Kind: message.PartToolCall, CallID: "call_1", Name: "read_file", Text: `{"path":"/srv/app/internalHelpers_test.go","lines":[10,250]}`},
		}},
		{Role: message.RoleTool, Parts: []message.Part{{Kind: message.PartToolResult, CallID: "call_1", Text: "func main() {\n\t\tfmt.Println(x[i]) // TODO\n}\n"}}},
		{Role: message.RoleAssistant, Parts: []message.Part{{Kind: message.PartReasoning, Text: "Some models keep their earlier reasoning."}}},
		{Role: message.RoleUser, Parts: []message.Part{{Kind: message.PartMedia, Media: &message.Media{Type: "image/png", Width: 1500, Height: 900}}}},
	}
}

func (c *Counter) sumParts(m message.Message) int {
	n := framing.Message
	for _, p := range m.Parts {
		switch p.Kind {
		case message.PartMedia:
			n += c.Media(*p.Media)
		case message.PartToolCall:
			n += framing.Call + c.Count(p.Name) + c.Count(p.Text)
		default:
			n += c.Count(p.Text)
		}
	}
	return n
}

func (c *Counter) Media(m message.Media) int {
	if t, ok := c.Tokenizer.(mediaCounter); ok {
		return t.CountMedia(m)
	}
	return framing.Media(m.Width, m.Height, m.Pages, m.Duration)
}

// Entry counts the entry's current form, untagged.
func (c *Counter) Entry(e *history.Entry) int {
	if e.Counted.Fingerprint != c.Fingerprint {
		e.Counted = history.CountCache{Fingerprint: c.Fingerprint, Tokens: int32(min(c.Message(e.Current()), math.MaxInt32))}
	}
	if e.Msg.ID > c.droppedThrough || c.droppedThrough == 0 || !e.Msg.Has(message.PartReasoning) {
		return int(e.Counted.Tokens)
	}
	if e.Counted.Unreasoned == 0 {
		m := e.Current()
		m.Native, m.Parts = "", slices.DeleteFunc(slices.Clone(m.Parts), func(p message.Part) bool { return p.Kind == message.PartReasoning })
		e.Counted.Unreasoned = int32(min(c.Message(m), math.MaxInt32))
	}
	return int(e.Counted.Unreasoned)
}

// forLog returns a counter that leaves out the reasoning which the log's edits have made void.
// LastEdit alone would also follow the system prompt and the tools, which must move no tally.
func (c *Counter) forLog(s *history.Snapshot) *Counter {
	if b, ok := c.Tokenizer.(binder); !ok || !b.BindsReasoning() {
		return c
	}
	for _, ed := range slices.Backward(s.Edits) {
		if ed.Kind != history.EditRecall {
			dropping := *c
			dropping.droppedThrough = min(ed.After, s.Status.LastEdit)
			return &dropping
		}
	}
	return c
}

// note counts a message that key stands for.
func (c *Counter) note(key string, m message.Message) int {
	const most = 16
	n, ok := c.Notes[key]
	if !ok {
		if len(c.Notes) >= most {
			clear(c.Notes)
		}
		n = c.Message(m)
		c.Notes[key] = n
	}
	return n
}

// roughTokenizer errs high on prose and is about right on JSON and CJK.
type roughTokenizer struct{}

func (roughTokenizer) Estimated() bool { return true }

func (roughTokenizer) Count(text string) int {
	sixths := 0
	for i := range len(text) {
		switch b := text[i]; {
		case b >= 0x80:
			sixths += 4
		case b >= 'a' && b <= 'z' || b == ' ':
			sixths += 2
		default:
			sixths += 3
		}
	}
	return (sixths + 5) / 6
}

// MostBytesPerToken bounds how much text is worth counting to fill some room.
const MostBytesPerToken = 16
