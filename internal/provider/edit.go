package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
	"github.com/winnow/winnow/internal/view/markup"
)

// Wanted is a slot, and what a view leaves of it.
type Wanted struct {
	*Slot
	Now  string
	Kept bool
}

// edit appends the items that m becomes: none if it has no part left.
func (e *Encoder) edit(out []Draft, src *Source, m *contextmgr.Message) ([]Draft, error) {
	e.lost = marker{}
	added, err := e.match(src, m)
	if err != nil {
		return nil, err
	}
	next, previous := 0, rawjson.Value{}
	for i, item := range src.Items {
		first := next
		for next < len(src.slots) && int(src.slots[next].item) == i {
			next++
		}
		e.Slots = e.wanted[first:next]
		e.Provider.BeforeEdit(e, previous)
		kept, lost := len(e.Slots) == 0, false
		for j, s := range e.Slots {
			if kept, lost = kept || s.Kept, lost || !s.Kept; !s.Kept {
				e.Remove(s.Block)
			} else if err := e.setText(s.Slot, s.Now); err != nil {
				return nil, fmt.Errorf("part %d: %w", first+j+1, err)
			}
		}
		if i == len(src.Items)-1 && len(added) > 0 && e.addText(item, m.Role, added) {
			added, kept = nil, true
		} else if lost {
			e.Provider.AfterEdit(e, m.Role, item)
		}
		previous = rawjson.Value{}
		if patch := e.Patch.Take(); kept {
			out, previous = append(out, Draft{Value: item, Patch: patch}), item
		}
	}
	if len(added) == 0 {
		return out, nil
	}
	part := contextmgr.Part{Kind: contextmgr.PartText, Text: strings.Join(added, ParagraphBreak)}
	return e.compose(out, contextmgr.Message{Role: m.Role, Parts: []contextmgr.Part{part}}, nil)
}

// match fills e.wanted, and returns the texts that have no slot.
func (e *Encoder) match(src *Source, m *contextmgr.Message) (added []string, err error) {
	e.wanted = e.wanted[:0]
	for i := range src.slots {
		e.wanted = append(e.wanted, Wanted{Slot: &src.slots[i]})
	}
	lastResult, onlyResults := -1, true
	for i := range m.Parts {
		p := &m.Parts[i]
		at := p.Source - 1
		switch {
		case p.Source == 0 && p.Kind == contextmgr.PartText:
			if !Blank(p.Text) {
				added = append(added, p.Text)
			}
			continue
		case p.Source == 0 && unseen(p):
			continue
		case at < 0 || at >= len(src.slots) || e.wanted[at].Kept:
			return nil, fmt.Errorf("part %d, of kind %q, has no place in Native: only text can be added", i+1, p.Kind)
		}
		s := &e.wanted[at]
		s.Now, s.Kept = p.Text, s.Form != FormText || p.Text == s.Text || !Blank(p.Text)
		if unseen(p) {
			s.Now = s.Text
		} else if p.Kind == contextmgr.PartToolResult && s.Form != FormReadOnly && !p.Sealed {
			lastResult = at
		}
		onlyResults = onlyResults && p.CallID != ""
	}
	if len(added) > 0 && lastResult >= 0 && (!e.traits.TextBesideResults && onlyResults || m.Role == contextmgr.RoleTool) {
		e.wanted[lastResult].Now += ParagraphBreak + strings.Join(added, ParagraphBreak)
		added = nil
	}
	return added, nil
}

func (e *Encoder) Remove(block rawjson.Value) {
	e.Patch.Remove(block)
	if e.lost.key == "" {
		e.lost = firstMarker(block)
	}
}

func (e *Encoder) setText(s *Slot, text string) error {
	if text == s.Text {
		return nil
	}
	if e.PendingTags != "" && markup.TrimTags(text) != text {
		text, e.PendingTags = e.PendingTags+text, ""
	}
	switch s.Form {
	case FormText, FormArguments:
		e.setString(s.Value, s.Text, text)
	case FormObject:
		if err := checkArguments(text); err != nil {
			return err
		}
		e.Patch.Replace(s.Value, text)
	case FormContent, FormOutput:
		e.setResult(s, text)
	case FormOwn:
		e.Provider.SetText(e, s, text)
	default:
		return errors.New("it is signed, cited or opaque, and cannot be altered")
	}
	return nil
}

// setString splices a tag in front of the bytes that are there, which is much
// quicker than escaping the whole text again.
func (e *Encoder) setString(value rawjson.Value, old, text string) {
	if prefix, ok := strings.CutSuffix(text, old); ok {
		e.Patch.Prefix(value, prefix)
	} else {
		e.Patch.Replace(value, rawjson.Quote(text))
	}
}

// setResult puts the text in the result's first text block. Unless it only adds
// a prefix, it stands for the other text blocks too.
func (e *Encoder) setResult(s *Slot, text string) {
	if s.Value.Kind() == rawjson.String {
		e.setString(s.Value, s.Text, text)
		return
	}
	if s.Value.Len() == 0 {
		e.Patch.Set(s.Block, s.Form.key(), rawjson.Quote(text))
		return
	}
	prefix, prefixed := strings.CutSuffix(text, s.Text)
	written := Blank(text) && e.traits.NoBlankBlocks
	for _, block := range s.Value.Elements() {
		switch value := resultText(block); {
		case !value.Present():
		case !written && prefixed:
			e.Patch.Prefix(value, prefix)
			return
		case !written:
			e.Patch.Replace(value, rawjson.Quote(text))
			e.Patch.Replace(block.Get("stderr"), `""`)
			written = true
		default:
			e.Remove(block)
		}
	}
	if !written {
		e.Patch.InsertBefore(s.Value.Index(0), e.Provider.TextBlock(contextmgr.RoleUser, rawjson.Quote(text)))
	}
}

// addText puts texts at the end of an item's content, if it can hold any.
func (e *Encoder) addText(item rawjson.Value, role contextmgr.Role, texts []string) bool {
	content, key := item, ""
	if item.Kind() == rawjson.Object {
		if key = e.Provider.ContentKey(item); key == "" {
			return false
		}
		content = item.Get(key)
	}
	var blocks []string
	if content.Kind() == rawjson.Object && e.Keeps(content) {
		blocks = append(blocks, e.Patch.Apply(content))
	}
	for _, text := range texts {
		blocks = append(blocks, e.Provider.TextBlock(role, rawjson.Quote(text)))
	}
	joined := strings.Join(texts, ParagraphBreak)
	switch {
	case content.Kind() == rawjson.Array:
		e.Patch.Append(content, strings.Join(blocks, ","))
	case content.Kind() == rawjson.String && e.Keeps(content):
		last := e.Slots[slices.IndexFunc(e.Slots, func(s Wanted) bool { return s.Value == content })]
		if strings.HasSuffix(last.Now, last.Text) {
			e.Patch.Suffix(content, ParagraphBreak+joined)
		} else {
			e.Patch.Replace(content, rawjson.Quote(last.Now+ParagraphBreak+joined))
		}
	case key == "":
		e.Patch.Replace(content, rawjson.Quote(joined))
	case e.traits.BlocksOnly:
		e.ResetMember(item, key, rawjson.NewArray(blocks))
	default:
		e.ResetMember(item, key, rawjson.Quote(joined))
	}
	return true
}

// ResetMember sets a member that may already be marked for removal.
func (e *Encoder) ResetMember(object rawjson.Value, key, raw string) {
	if member := object.Get(key); member.Kind() != rawjson.Missing {
		e.Patch.Remove(member)
		e.Patch.InsertBefore(member, `"`+key+`":`+raw)
	} else {
		e.Patch.Set(object, key, raw)
	}
}

// Keeps reports whether any part that lies within v stays in the item in hand.
func (e *Encoder) Keeps(v rawjson.Value) bool {
	start, end := v.Span()
	return slices.ContainsFunc(e.Slots, func(s Wanted) bool {
		at, _ := s.Block.Span()
		return s.Kept && start <= at && at < end
	})
}
