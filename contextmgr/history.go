package contextmgr

// History is a whole conversation, and what else is known of the request that
// will carry it. Only Messages is required.
type History struct {
	// Messages starts with the system prompt, if there is one. Replies may be
	// raw or stripped, and an earlier view may stand for the start.
	Messages []Message

	// Tokenizer, ToolTokens and Prices, if set, take the place of the Config's
	// until the next History.
	Tokenizer  Tokenizer
	ToolTokens int
	Prices     Prices

	// Limit, if set, caps the input tokens further, such as to the model's
	// window less this request's output.
	Limit int

	// Plain leaves out the instructions, tags and recalled text, for a request
	// whose reply must have an exact form.
	Plain bool
}

// Match says how a history relates to a Conversation's log.
type Match struct {
	// Shared is how many of the history's first messages the log holds, if only
	// in another form. The system prompt always counts.
	Shared int

	// Last is the log's message at which they end, or zero.
	Last ID

	// Beyond is how many messages the log has after Last, which FitHistory
	// would rewind. OnlyReply says that they are just the latest reply.
	Beyond    int
	OnlyReply bool
}
