package accuracy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/internal/testkit/canned"
)

// Generated returns n transcripts of this work, written by a seeded program. They
// have the shape of real ones, but not their variety.
func (w Work) Generated(n int) ([]Transcript, error) {
	transcripts := make([]Transcript, n)
	for i := range transcripts {
		s := &script{Rand: rand.New(rand.NewPCG(uint64(i), 1))}
		w.write(s)
		t, err := fromMessages(fmt.Sprintf("generated-%s-%d", w.Name, i), w.api, s.messages)
		if err != nil {
			return nil, err
		}
		t.Questions = s.questions
		transcripts[i] = t
	}
	return transcripts, nil
}

func fromMessages(id string, api wire.API, msgs []contextmgr.Message) (Transcript, error) {
	empty, err := wire.ParseRequest(api, []byte(canned.For(string(api)).EmptyRequest))
	if err != nil {
		return Transcript{}, err
	}
	body, err := empty.Encode(msgs)
	if err != nil {
		return Transcript{}, err
	}
	return Parse(id, api, body)
}

// script is a conversation being made up.
type script struct {
	*rand.Rand
	messages  []contextmgr.Message
	questions []Question
}

func (s *script) system(text string) { s.messages = append(s.messages, contextmgr.System(text)) }

func (s *script) user(format string, args ...any) {
	s.messages = append(s.messages, contextmgr.User(fmt.Sprintf(format, args...)))
}

func (s *script) say(format string, args ...any) {
	s.messages = append(s.messages, contextmgr.Assistant(fmt.Sprintf(format, args...)))
}

func (s *script) call(tool string, arguments any, output string) {
	id := fmt.Sprintf("call_%d", len(s.messages))
	encoded, _ := json.Marshal(arguments)
	s.messages = append(s.messages,
		contextmgr.Assistant("", contextmgr.ToolCall(id, tool, string(encoded))), contextmgr.ToolResult(id, output))
}

// oneOf picks from choices that are parted by bars.
func (s *script) oneOf(choices string) string { return pick(s, strings.Split(choices, "|")) }

func pick[T any](s *script, from []T) T { return from[s.IntN(len(from))] }

func (s *script) code(length int) string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	code := make([]byte, length)
	for i := range code {
		code[i] = alphabet[s.IntN(len(alphabet))]
	}
	return string(code)
}
