package contextmgr

import (
	"encoding/json"
)

// Tool is a tool's definition, to be put in the form that a provider wants.
type Tool struct {
	Name, Description string

	// Parameters is a JSON Schema.
	Parameters json.RawMessage
}

// RecallTool defines a tool with which the model can get hidden messages back.
// Answer its calls with [Conversation.Recall].
func RecallTool() Tool {
	return Tool{
		Name: recallToolName,
		Description: "Get back earlier messages that are now hidden or cut, which the record and the stubs name as msg:NNN. " +
			"They are quoted as they were then; your other tools give the present state. Give a query to search, an id to read one message, or both to search within it.",
		Parameters: json.RawMessage(`{"type":"object","properties":{` +
			`"query":{"type":"string","description":"Words from a message, or from the call that it answered"},` +
			`"id":{"type":"string","description":"A message ID, such as msg:007"},` +
			`"offset":{"type":"integer","description":"With id: where to go on reading a long message"}}}`),
	}
}

// Search returns up to limit hidden or shortened messages that match the query,
// best first. It needs no model.
func (c *Conversation) Search(query string, limit int) []Archived {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []Archived
	r := c.renderer()
	for _, e := range r.searchArchive(query, limit) {
		found = append(found, r.archive(e))
	}
	return found
}

// Recall answers a call of [RecallTool], given its JSON arguments. A mistake in
// them is explained in the answer, for the model to read. The answer takes
// about a third of the budget at most.
func (c *Conversation) Recall(arguments string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.planner().answerRecall(arguments)
}
