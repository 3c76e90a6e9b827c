package contextmgr

import (
	"context"
	"encoding/json"

	"github.com/winnow/winnow/internal/recall"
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
	return Tool{recall.ToolName, recall.ToolDescription, json.RawMessage(recall.ToolParameters)}
}

// Recall answers a call of [RecallTool], given its JSON arguments. A mistake in
// them is explained in the answer, for the model to read. The answer takes
// a third of the view's room at most. A message that is asked for by its ID, and
// has a hidden attachment, is restored if there is room.
func (c *Conversation) Recall(arguments string) string {
	return c.RecallContext(context.Background(), arguments)
}

// RecallContext is Recall with a context for the [Retriever].
func (c *Conversation) RecallContext(ctx context.Context, arguments string) string {
	return c.engine().Recall(ctx, arguments)
}
