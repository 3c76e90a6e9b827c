package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/tag"
)

// editor writes a message's changed parts into its JSON. One editor serves a
// whole request, so that its buffers are reused.
type editor struct {
	api     API
	dialect dialect
	patch   rawjson.Patch

	// wanted is parallel to the slots of the message in hand.
	wanted []wantedText

	// lost is the first cache marker on a block that was taken out of it.
	lost marker

	// riding holds the tags that found no place, for the next part that has one.
	riding string
}

type wantedText struct {
	text string
	kept bool
}

// draft is JSON that is yet to be written: raw, or else item with its patch.
// Most drafts go straight into the body, and are copied only once.
type draft struct {
	raw   string
	item  rawjson.Value
	patch rawjson.Patch
}

func appendDrafts(drafts []draft, raws []string) []draft {
	for _, raw := range raws {
		drafts = append(drafts, draft{raw: raw})
	}
	return drafts
}

func (d *draft) text() string { return d.raw + d.patch.Apply(d.item) }

func (d *draft) appendTo(dst []byte) []byte { return d.patch.AppendTo(append(dst, d.raw...), d.item) }

func (d *draft) parse() rawjson.Value {
	if d.raw == "" && d.patch.Empty() {
		return d.item
	}
	v, _ := rawjson.Parse(d.text()) // It was written here, from valid JSON.
	return v
}

// edit appends the items that m becomes: none if it has no part left.
func (e *editor) edit(out []draft, src *source, m *contextmgr.Message) ([]draft, error) {
	e.lost = marker{}
	added, err := e.match(src, m)
	if err != nil {
		return nil, err
	}
	next, afterReasoning := 0, false
	for i, item := range src.items {
		first := next
		for next < len(src.slots) && int(src.slots[next].item) == i {
			next++
		}
		slots, wanted := src.slots[first:next], e.wanted[first:next]
		if afterReasoning {
			keepEmptied(slots, wanted)
		}
		for j, want := range wanted {
			if s := &slots[j]; !want.kept {
				e.remove(s.block)
			} else if want.text != s.text {
				if err := e.setText(s, want.text); err != nil {
					return nil, fmt.Errorf("part %d: %w", first+j+1, err)
				}
			}
		}
		kept := len(slots) == 0 || slices.ContainsFunc(wanted, func(w wantedText) bool { return w.kept })
		if i == len(src.items)-1 && len(added) > 0 && e.addText(item, m.Role, added, slots, wanted) {
			added, kept = nil, true
		} else if e.api == OpenAIChat && m.Role == contextmgr.RoleAssistant {
			e.tidyChat(item, slots, wanted)
		}
		if patch := e.patch.Take(); kept {
			out = append(out, draft{item: item, patch: patch})
		}
		afterReasoning = kept && e.api == OpenAIResponses && item.Get("type").Str() == "reasoning"
	}
	if len(added) == 0 {
		return out, nil
	}
	part := contextmgr.Part{Kind: contextmgr.PartText, Text: strings.Join(added, paragraphBreak)}
	extra, err := e.dialect.compose(contextmgr.Message{Role: m.Role, Parts: []contextmgr.Part{part}}, nil)
	return appendDrafts(out, extra), err
}

// keepEmptied leaves a blank text in an item that would lose all its parts. The
// Responses API refuses reasoning without the item that followed it.
func keepEmptied(slots []slot, wanted []wantedText) {
	for i := range slots {
		if wanted[i].kept || slots[i].form != formText {
			return
		}
	}
	if len(slots) > 0 {
		wanted[0] = wantedText{kept: true}
	}
}

// match fills e.wanted, and returns the texts that have no slot.
func (e *editor) match(src *source, m *contextmgr.Message) (added []string, err error) {
	e.wanted = append(e.wanted[:0], make([]wantedText, len(src.slots))...)
	lastResult, onlyResults := -1, true
	for i := range m.Parts {
		p := &m.Parts[i]
		at := p.Source - 1
		switch {
		case p.Source == 0 && p.Kind == contextmgr.PartText:
			if !blank(p.Text) {
				added = append(added, p.Text)
			}
			continue
		case at < 0 || at >= len(src.slots) || e.wanted[at].kept:
			return nil, fmt.Errorf("part %d, of kind %q, has no place in Native: only text can be added", i+1, p.Kind)
		}
		s := &src.slots[at]
		e.wanted[at] = wantedText{p.Text, s.form != formText || p.Text == s.text || !blank(p.Text)}
		if p.Kind == contextmgr.PartToolResult && s.form != formSealed {
			lastResult = at
		}
		onlyResults = onlyResults && p.CallID != ""
	}
	// Only Anthropic lets text stand beside results.
	if len(added) > 0 && lastResult >= 0 && (e.api != Anthropic && onlyResults || m.Role == contextmgr.RoleTool) {
		e.wanted[lastResult].text += paragraphBreak + strings.Join(added, paragraphBreak)
		added = nil
	}
	return added, nil
}

func (e *editor) remove(block rawjson.Value) {
	e.patch.Remove(block)
	if e.lost.key == "" {
		e.lost = findMarker(block)
	}
}

func (e *editor) setText(s *slot, text string) error {
	if e.riding != "" && tag.Trim(text) != text {
		text, e.riding = e.riding+text, ""
	}
	switch s.form {
	case formText, formArguments:
		e.setString(s.value, s.text, text)
	case formObject:
		if err := checkArguments(text); err != nil {
			return err
		}
		e.patch.Replace(s.value, text)
	case formResult, formOutput:
		e.setResult(s, text)
	case formSearchResults:
		e.setSearchResults(s, text)
	case formGeminiResult:
		e.setGeminiResult(s, text)
	default:
		return errors.New("it is signed, cited or opaque, and cannot be altered")
	}
	return nil
}

// setString splices a tag in front of the bytes that are there, which is much
// quicker than escaping the whole text again.
func (e *editor) setString(value rawjson.Value, old, text string) {
	if prefix, ok := strings.CutSuffix(text, old); ok {
		e.patch.Prefix(value, prefix)
	} else {
		e.patch.Replace(value, rawjson.Quote(text))
	}
}

// setResult puts the text in the result's first text block. Unless it only adds
// a prefix, it stands for the other text blocks too.
func (e *editor) setResult(s *slot, text string) {
	if s.value.Kind() == rawjson.String {
		e.setString(s.value, s.text, text)
		return
	}
	if s.value.Len() == 0 {
		e.patch.Set(s.block, s.form.key(), rawjson.Quote(text))
		return
	}
	prefix, prefixed := strings.CutSuffix(text, s.text)
	written := blank(text) && e.api == Anthropic // It rejects a blank text block.
	for _, block := range s.value.Elements() {
		switch value := resultText(block); {
		case !value.Present():
		case !written && prefixed:
			e.patch.Prefix(value, prefix)
			return
		case !written:
			e.patch.Replace(value, rawjson.Quote(text))
			e.patch.Replace(block.Get("stderr"), `""`)
			written = true
		default:
			e.remove(block)
		}
	}
	if !written {
		e.patch.InsertBefore(s.value.Index(0), e.dialect.textBlock(contextmgr.RoleUser, rawjson.Quote(text)))
	}
}

func (e *editor) setGeminiResult(s *slot, text string) {
	response := s.value.Get("response")
	prefix, prefixed := strings.CutSuffix(text, s.text)
	switch label := response.Get(geminiTagKey); {
	case prefixed && label.Kind() == rawjson.String:
		e.patch.Prefix(label, prefix)
	case prefixed && label.Kind() == rawjson.Missing && response.Kind() == rawjson.Object:
		for _, first := range response.Members() {
			e.patch.InsertBefore(first, `"`+geminiTagKey+`":`+rawjson.Quote(prefix))
			return
		}
		e.patch.Set(response, geminiTagKey, rawjson.Quote(prefix))
	default:
		e.patch.Set(s.value, "response", jsonObject(geminiOutputKey, rawjson.Quote(text)))
	}
}

// addText puts texts at the end of an item's content, if it can hold any.
func (e *editor) addText(item rawjson.Value, role contextmgr.Role, texts []string, slots []slot, wanted []wantedText) bool {
	content, key := item, ""
	if item.Kind() == rawjson.Object {
		if key = e.dialect.contentKey(item); key == "" {
			return false
		}
		content = item.Get(key)
	}
	var blocks []string
	if content.Kind() == rawjson.Object && anyKeptIn(content, slots, wanted) {
		blocks = append(blocks, e.patch.Apply(content))
	}
	for _, text := range texts {
		blocks = append(blocks, e.dialect.textBlock(role, rawjson.Quote(text)))
	}
	joined := strings.Join(texts, paragraphBreak)
	switch {
	case content.Kind() == rawjson.Array:
		e.patch.Append(content, strings.Join(blocks, ","))
	case content.Kind() == rawjson.String && anyKeptIn(content, slots, wanted):
		last := slices.IndexFunc(slots, func(s slot) bool { return s.value == content })
		if strings.HasSuffix(wanted[last].text, slots[last].text) {
			e.patch.Suffix(content, paragraphBreak+joined)
		} else {
			e.patch.Replace(content, rawjson.Quote(wanted[last].text+paragraphBreak+joined))
		}
	case key == "":
		e.patch.Replace(content, rawjson.Quote(joined))
	case e.api == Gemini:
		e.resetMember(item, key, jsonArray(blocks))
	default:
		e.resetMember(item, key, rawjson.Quote(joined))
	}
	return true
}

// resetMember sets a member that may already be marked for removal.
func (e *editor) resetMember(object rawjson.Value, key, raw string) {
	if member := object.Get(key); member.Kind() != rawjson.Missing {
		e.patch.Remove(member)
		e.patch.InsertBefore(member, `"`+key+`":`+raw)
	} else {
		e.patch.Set(object, key, raw)
	}
}

// tidyChat leaves no empty list in an assistant message, which Chat rejects.
func (e *editor) tidyChat(message rawjson.Value, slots []slot, wanted []wantedText) {
	if !slices.ContainsFunc(wanted, func(w wantedText) bool { return !w.kept }) {
		return
	}
	calls, nothing := message.Get("tool_calls"), "null"
	if !anyKeptIn(calls, slots, wanted) {
		e.patch.Remove(calls)
		nothing = `""`
	}
	if !anyKeptIn(message.Get("content"), slots, wanted) {
		e.resetMember(message, "content", nothing)
	}
}

func anyKeptIn(v rawjson.Value, slots []slot, wanted []wantedText) bool {
	start, end := v.Span()
	for i := range slots {
		if at, _ := slots[i].block.Span(); wanted[i].kept && start <= at && at < end {
			return true
		}
	}
	return false
}
