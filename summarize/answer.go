package summarize

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/view/markup"
)

// Why an answer cannot be used as a summary.
var (
	ErrBlank   = errors.New("summarize: the summary is blank")
	ErrCut     = errors.New("summarize: the summary was cut off at its token limit")
	ErrRefused = errors.New("summarize: the model refused")

	errStillThinking = fmt.Errorf("%w, while the model was thinking", ErrCut)
	errBare          = errors.New("summarize: the answer says nothing of the conversation")
	errToolCall      = errors.New("summarize: the model wrote a tool call in place of a summary")
)

// A server that does not know a model's template leaves these in the text.
const (
	thought     = `(?:\w+:)?(?:think|thinking|thoughts?|reasoning|reflection|analysis|scratchpad)`
	thoughtOpen = `<` + thought + `(?:\s[^<>]*)?>|\[think\]|◁think▷|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|?>(?:analysis|thought)`
	thoughtEnd  = `</` + thought + `>|\[/think\]|◁/think▷|<\|(?:end_of_thought|end_thinking)\|>|<\|channel\|>final<\|message\|>|<channel\|>`
	toolMark    = `(?:\w+:)?(?:tool[_▁]?(?:calls?|use|code)|function[_▁]?calls?|python_tag)[\w▁]*`
)

var (
	opensThought  = regexp.MustCompile(`(?i)` + thoughtOpen)
	startsThought = regexp.MustCompile(`(?im)^[ \t]*(?:` + thoughtOpen + `)`)
	endsThought   = regexp.MustCompile(`(?i)` + thoughtEnd)
	inlineCode    = regexp.MustCompile("`[^`\n]+`")

	// A tag that a sentence only mentions has no arguments after it, and no end.
	toolSyntax = regexp.MustCompile(`(?im)^[ \t]*<` + toolMark + `[\s>]|<` + toolMark + `>\s*[{\[<]|</` + toolMark + `>` +
		`|<[|｜](?:DSML[|｜])?` + toolMark + `|\[tool_(?:calls|request)\]|<(?:\w+:)?(?:invoke|function)(?: name)?=|\bto=functions\.|^` + "```" + toolMark)
)

// summaryIn returns the summary that a response holds, or why it holds none.
func summaryIn(response Response) (string, error) {
	text := withoutThinking(response.Text)
	prose := inlineCode.ReplaceAllString(text, "code")
	switch {
	case response.Refused:
		return "", ErrRefused
	case response.Cut:
		return "", ErrCut
	case startsThought.MatchString(prose):
		return "", errStillThinking
	case toolSyntax.MatchString(prose), isBareCall(text):
		return "", errToolCall
	case text == "":
		return "", ErrBlank
	}
	return markup.DefuseTags(text), nil
}

// withoutThinking drops the closed thinking blocks that text starts with. One may
// lack its opening tag, which some templates put in the prompt.
func withoutThinking(text string) string {
	for {
		text = strings.TrimSpace(text)
		end := endsThought.FindStringIndex(text)
		if end == nil {
			return text
		}
		opening := opensThought.FindStringIndex(text[:end[0]])
		if mentioned := strings.HasSuffix(text[:end[0]], "`"); opening == nil && mentioned || opening != nil && opening[0] > 0 {
			return text
		}
		text = text[end[1]:]
	}
}

// isBareCall reports whether text is nothing but the JSON of a call, or of several.
func isBareCall(text string) bool {
	var call struct {
		Name                         string
		Arguments, Parameters, Input json.RawMessage
		ToolCalls                    json.RawMessage `json:"tool_calls"`
	}
	text = strings.TrimLeft(strings.TrimPrefix(text, "```json"), "`[ \r\n")
	if json.NewDecoder(strings.NewReader(text)).Decode(&call) != nil {
		return false
	}
	return call.ToolCalls != nil || call.Name != "" && len(call.Arguments)+len(call.Parameters)+len(call.Input) > 0
}

// isBare reports whether an answer might be a mere acknowledgement: it is a few words
// in place of many, gives no figure, and takes none of its longer words, or their
// singulars, from the prompt.
func isBare(answer, prompt string) bool {
	const fewWords, manyWords, longerWord = 64, 500, 5 // in bytes
	unchanged := strings.Contains(prompt, newQuote(earlierElement, answer).String())
	if len(answer) > fewWords || len(prompt) < manyWords || unchanged {
		return false
	}
	words := word.FindAllString(strings.ToLower(answer), -1)
	prompt = strings.ToLower(prompt)
	// One word proves nothing: "Understood" is in many a conversation.
	return len(words) < 2 || !slices.ContainsFunc(words, func(word string) bool {
		return unicode.IsDigit(rune(word[0])) || len(word) >= longerWord && strings.Contains(prompt, strings.TrimSuffix(word, "s"))
	})
}

// Scripts with no spaces have a word in about every two characters.
var word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|[\pL\pM\pN_]+`)
