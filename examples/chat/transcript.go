package main

import (
	"context"
	"maps"
	"slices"

	"github.com/winnow/winnow/contextmgr"
)

// transcript is the chat as the person sees it. It comes from the log, which
// keeps what the model has forgotten.
type transcript struct {
	Model      string   `json:"model"`
	Scripted   bool     `json:"scripted"`
	Prompts    []string `json:"prompts"`
	Entries    []entry  `json:"entries"`
	Unfinished bool     `json:"unfinished"`
}

type entry struct {
	ID      contextmgr.ID   `json:"id"`
	Role    contextmgr.Role `json:"role"`
	Text    string          `json:"text"`
	Calls   []string        `json:"calls"`
	Hidden  bool            `json:"hidden"`
	Recalls []recall        `json:"recalls"`

	// Clipped says that the model gets only a part of it.
	Clipped bool `json:"clipped"`
}

type recall struct {
	Query  string `json:"query"`
	Answer string `json:"answer"`
}

func (a *agent) transcript(ctx context.Context) (transcript, error) {
	t := transcript{Model: a.modelName, Scripted: a.modelName == scriptedName, Prompts: prompts(), Entries: []entry{}}
	err := a.channels.Read(ctx, key, func(conv *contextmgr.Conversation) error {
		all := originals(conv)
		t.Unfinished = unfinished(all)
		for i, m := range all {
			if m.Role != contextmgr.RoleUser && m.Role != contextmgr.RoleAssistant {
				continue
			}
			e := entry{ID: m.ID, Role: m.Role, Text: m.Text(), Calls: []string{}, Recalls: []recall{}, Hidden: m.hidden, Clipped: m.clipped}
			for _, call := range calls(m.Message) {
				if isRecall(call) {
					e.Recalls = append(e.Recalls, recall{queryOf(call), unwrapped(resultOf(call, all[i+1:]))})
				} else {
					e.Calls = append(e.Calls, call.Name+" "+call.Text)
				}
			}
			t.Entries = append(t.Entries, e)
		}
		return nil
	})
	return t, err
}

func resultOf(call contextmgr.Part, later []original) string {
	for _, m := range later {
		for _, p := range m.Parts {
			if p.Kind == contextmgr.PartToolResult && p.CallID == call.CallID {
				return p.Text
			}
		}
	}
	return ""
}

type original struct {
	contextmgr.Message
	hidden, clipped bool
}

// originals returns every message as it was added, oldest first.
func originals(conv *contextmgr.Conversation) []original {
	hidden, clipped := map[contextmgr.ID]bool{}, map[contextmgr.ID]bool{}
	for _, m := range conv.Peek().Messages {
		hidden[m.ID] = false
	}
	for _, a := range conv.Archive() {
		hidden[a.Message.ID], clipped[a.Message.ID] = !a.Shortened, a.Shortened
	}
	var all []original
	for _, id := range slices.Sorted(maps.Keys(hidden)) {
		if m, ok := conv.Message(id); ok {
			all = append(all, original{m, hidden[id], clipped[id]})
		}
	}
	return all
}

// unfinished reports whether the model owes a reply.
func unfinished(all []original) bool {
	if len(all) == 0 {
		return false
	}
	last := all[len(all)-1].Role
	return last == contextmgr.RoleUser || last == contextmgr.RoleTool
}
