// Package recall answers the tool by which a model gets hidden messages back.
package recall

// The tool's definition.
const (
	ToolName        = "recall"
	ToolDescription = "Get back earlier messages that are now hidden or cut, which the record and the stubs name as msg:NNN. " +
		"They are quoted as they were then; your other tools give the present state. Give a query to search, an id to read one message, or both to search within it."
	ToolParameters = `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Words from a message, or from the call that it answered"},` +
		`"id":{"type":"string","description":"A message ID, such as msg:007"},` +
		`"offset":{"type":"integer","description":"With id: where to go on reading a long message"}}}`
)
