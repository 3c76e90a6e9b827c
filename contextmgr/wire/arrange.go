package wire

import (
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// arrange mends the order of turns. It leaves alone whatever stands as it did
// in the caller's history, since changing that would break the prompt cache.
func (e *encoder) arrange() {
	if e.api == Anthropic {
		if e.request.root.Get("thinking", "type").Str() == "enabled" {
			moveNotesToThinking(e.turns)
		}
		if at := slices.IndexFunc(e.turns, func(t turn) bool { return t.leads }); at > 0 {
			e.turns = leadWith(e.turns, at)
		}
		e.turns = e.placeSystemTurns(e.turns)
	}
	alternate := e.api == OpenAIChat && e.request.Alternate
	if alternate {
		moveNotesToRequest(e.turns)
	}
	if e.api == Anthropic || e.api == Gemini || alternate {
		e.joinUserTurns()
	}
}

func (t turn) role() contextmgr.Role { return t.message.Role }

// follows reports whether t came straight after before in the caller's history.
func (t turn) follows(before turn) bool {
	switch {
	case before.message == t.message:
		return true
	case before.origin != nowhere && t.origin == before.origin+1:
		return true
	case before.origin != nowhere && t.origin == before.origin+2:
		return false // An empty reply is left out without taking an ID.
	}
	return before.message.ID != 0 && t.message.ID == before.message.ID+1
}

// placeSystemTurns delays each system message that has lost its place until
// there is a user message before it, and an assistant message or nothing after.
func (e *encoder) placeSystemTurns(turns []turn) []turn {
	isSystem := func(t turn) bool { return t.role() == contextmgr.RoleSystem }
	if !slices.ContainsFunc(turns, isSystem) {
		return turns
	}
	placed := make([]turn, 0, len(turns))
	var waiting []turn
	lastLegal := -1
	for i := 0; i <= len(turns); i++ {
		if i < len(turns) && isSystem(turns[i]) {
			waiting = append(waiting, turns[i])
			continue
		}
		afterUser := len(placed) > 0 && speaker(placed[len(placed)-1].role()) == contextmgr.RoleUser
		legal := afterUser && (i == len(turns) || turns[i].role() == contextmgr.RoleAssistant)
		if len(waiting) > 0 && (legal || e.undisturbed(turns, i-len(waiting), i)) {
			placed, waiting = append(placed, waiting...), nil
		}
		if legal {
			lastLegal = len(placed)
		}
		if i < len(turns) {
			placed = append(placed, turns[i])
		}
	}
	if lastLegal < 0 {
		lastLegal = len(placed)
	}
	return slices.Insert(placed, lastLegal, waiting...)
}

// undisturbed reports whether turns[from:to] are system messages that have the
// neighbours which the caller gave them.
func (e *encoder) undisturbed(turns []turn, from, to int) bool {
	for i := from; i <= to && i < len(turns); i++ {
		switch t := turns[i]; {
		case i < to && t.role() != contextmgr.RoleSystem:
			return false
		case i == 0 && t.origin != 0 && (t.origin != 1 || !e.request.sources[0].outside):
			return false
		case i > 0 && !t.follows(turns[i-1]):
			return false
		}
	}
	return true
}

func (e *encoder) joinUserTurns() {
	joined := e.turns[:0]
	for from := 0; from < len(e.turns); {
		to := from + 1
		for to < len(e.turns) && e.joins(e.turns[to-1], e.turns[to]) {
			to++
		}
		t := e.turns[from]
		if to > from+1 {
			t.draft = draft{raw: e.join(e.turns[from:to])}
		}
		joined, from = append(joined, t), to
	}
	e.turns = joined
}

func (e *encoder) joins(before, t turn) bool {
	switch {
	case speaker(before.role()) != contextmgr.RoleUser || speaker(t.role()) != contextmgr.RoleUser:
		return false
	case e.api == OpenAIChat && (before.results || t.results), e.api == Gemini && before.results != t.results:
		return false
	case t.results && before.results && (t.message.Native == "" || before.message.Native == ""):
		return true // The results of parallel calls must share a turn.
	}
	return !t.follows(before)
}

// join makes one message of several, with results first. It keeps the other
// fields of the first that came from the caller.
func (e *encoder) join(turns []turn) string {
	var results, others, texts []string
	var base rawjson.Value
	baseAt := max(0, slices.IndexFunc(turns, func(t turn) bool { return t.message.Native != "" }))
	for i, t := range turns {
		message := t.parse()
		if i == baseAt {
			base = message
		}
		content := message.Get(e.dialect.contentKey(message))
		if content.Kind() == rawjson.String && !blank(content.Str()) {
			texts = append(texts, content.Str())
			others = append(others, e.dialect.textBlock(contextmgr.RoleUser, content.Raw()))
		}
		for block := range oneOrMany(content) {
			if block.Get("type").Str() == "tool_result" {
				results = append(results, block.Raw())
			} else {
				others = append(others, block.Raw())
			}
		}
	}
	content := jsonArray(append(results, others...))
	if e.api == OpenAIChat && len(texts) == len(others) { // Strict templates often take only strings.
		content = rawjson.Quote(strings.Join(texts, paragraphBreak))
	}
	var patch rawjson.Patch
	patch.Set(base, e.dialect.contentKey(base), content)
	return patch.Apply(base)
}
