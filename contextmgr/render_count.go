package contextmgr

import (
	"strconv"

	"github.com/winnow/winnow/internal/count/framing"
)

// The methods that a Tokenizer may have besides Count.
type (
	estimator      interface{ Estimated() bool }
	mediaCounter   interface{ CountMedia(Media) int }
	messageCounter interface{ CountMessage(Message) int }
)

// counter is a Tokenizer with its optional methods filled in.
type counter struct {
	Tokenizer
	message   func(Message) int
	estimated bool

	// probe tells tokenizers apart by their counts, which works across restarts.
	probe digest

	// notes remembers the counts of the few texts that we write ourselves.
	notes map[string]int
}

func newCounter(t Tokenizer) *counter {
	if t == nil {
		t = roughTokenizer{}
	}
	c := &counter{Tokenizer: t, notes: map[string]int{}}
	if e, ok := t.(estimator); ok {
		c.estimated = e.Estimated()
	}
	c.message = c.sumParts
	if m, ok := t.(messageCounter); ok {
		c.message = m.CountMessage
	}
	counts := []string{strconv.FormatBool(c.estimated)}
	for _, m := range probeMessages() {
		counts = append(counts, strconv.Itoa(c.message(m)))
	}
	c.probe = hashOf(counts...) | 1
	return c
}

func probeMessages() []Message {
	return []Message{
		User("Whether antidisestablishmentarianism fits depends on who is counting, 1234567 times over."),
		User("数え方はモデルによって違う。Счёт зависит от модели. 🙂"),
		Assistant("", ToolCall("call_1", "read_file", `{"path":"/srv/app/internalHelpers_test.go","lines":[10,250]}`)),
		ToolResult("call_1", "func main() {\n\t\tfmt.Println(x[i]) // TODO\n}\n"),
		{Role: RoleAssistant, Parts: []Part{{Kind: PartReasoning, Text: "Some models keep their earlier reasoning."}}},
		{Role: RoleUser, Parts: []Part{{Kind: PartMedia, Media: &Media{Type: "image/png", Width: 1500, Height: 900}}}},
	}
}

func (c *counter) sumParts(m Message) int {
	n := framing.Message
	for _, p := range m.Parts {
		switch p.Kind {
		case PartMedia:
			n += c.media(*p.Media)
		case PartToolCall:
			n += framing.Call + c.Count(p.Name) + c.Count(p.Text)
		default:
			n += c.Count(p.Text)
		}
	}
	return n
}

func (c *counter) media(m Media) int {
	if t, ok := c.Tokenizer.(mediaCounter); ok {
		return t.CountMedia(m)
	}
	return framing.Media(m.Width, m.Height, m.Pages, m.Duration)
}

// entry counts the entry's current form, untagged.
func (c *counter) entry(e *entry) int {
	if e.counted.probe != c.probe {
		e.counted = countCache{c.probe, c.message(e.current())}
	}
	return e.counted.tokens
}

// note counts a message that key stands for.
func (c *counter) note(key string, m Message) int {
	const most = 16
	n, ok := c.notes[key]
	if !ok {
		if len(c.notes) >= most {
			clear(c.notes)
		}
		n = c.message(m)
		c.notes[key] = n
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
