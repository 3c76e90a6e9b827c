package config

import "github.com/winnow/winnow/contextmgr/message"

type Tokenizer interface{ Count(text string) int }

type Pruner interface {
	Instructions(budget, used int) string
	Strip(reply string) string
	Propose(reply string, visible []message.Message) (summary string, suggestions []Suggestion)
}

type Suggestion struct {
	Message    message.ID
	Confidence float64
	Reason     string
	Tokens     int
}

type Span struct {
	Earlier, Task  string
	Steps          [][]message.Message
	Needed, Budget int
	Count          func(text string) int
}

type Summary struct {
	Text                             string
	Steps, InputTokens, OutputTokens int
	CacheRead, CacheWrite            int
}
