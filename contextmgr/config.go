package contextmgr

// Config sets up a [Conversation]. Only Budget is required.
type Config struct {
	// Budget is the most tokens that a request and its reply may take.
	Budget int

	// ReplyTokens and ToolTokens are kept free, out of the budget, for the
	// reply and for tool definitions.
	ReplyTokens, ToolTokens int

	// MaxMessages caps the messages in a view, of every role. Summaries start
	// within 4 of it, unless that would mean one on every turn. Of the user's old
	// short messages, only rules then keep their places. Zero means no cap.
	MaxMessages int

	// Trigger is the share of the room at which Fit starts to edit. The room is
	// what the budget leaves after the system prompt, the tokens kept free and,
	// where they are large, the pinned messages and the request being worked on.
	// LowWater is the share that Fit then goes down to, once it has also set aside
	// the brief and the notes. Zero means 0.97 and 0.27; if only Trigger is set,
	// LowWater keeps that proportion to it.
	Trigger, LowWater float64

	// Tokenizer counts tokens. Nil means a rough estimate that errs high.
	Tokenizer Tokenizer

	// Pruner lets the model choose what to forget. Nil means it does not.
	Pruner Pruner

	// Thresholds are the confidence that a suggestion needs.
	Thresholds Thresholds

	// Approve decides on each suggestion that reaches its threshold. Nil
	// approves them all.
	Approve func(Suggestion, Message) bool

	// ManualApproval leaves suggestions pending, after Approve, until
	// [Conversation.Approve] or [Conversation.Reject] is called.
	ManualApproval bool

	// HoldPrunes delays approved prunes until their saving repays the prompt
	// cache that they break, or until another edit breaks it anyway. Otherwise
	// they apply at the next Fit, unless all they name is masked already.
	HoldPrunes bool

	// Compressor summarises the steps that an edit hides. Nil means that they are
	// dropped, and only the record stands for them.
	Compressor Compressor

	// HoldSummaries runs the Compressor in a tool loop only when a summary costs less
	// than keeping what was said in the hidden steps would. The transport sets it.
	HoldSummaries bool

	// BackgroundSummaries runs the Compressor early, in a goroutine, and Fit
	// never waits for it. See [Conversation.WaitSummary].
	BackgroundSummaries bool

	// NoMasking keeps old tool output whole until its step is hidden.
	// UnmaskedTools does that only for the tools named.
	// Errors and short results are never masked, and JSON gives way to JSON.
	NoMasking     bool
	UnmaskedTools []string

	// NoRecord turns off the record: the plan, changes, failures, results and
	// exact values that code keeps from hidden text. It takes some hundreds of
	// tokens, more for a long plan or a large budget, and never over half the room.
	NoRecord bool

	// ToolRoles adds to what is known of the common agents' tools.
	ToolRoles ToolRoles

	// Redact is applied to all text that the Conversation derives from messages:
	// the record, stubs, quotes, summaries and the recall tool's answers. The messages
	// themselves still reach the model and the Compressor. What looks like a credential
	// is taken out even without it, except from those answers. It must be quick and
	// repeatable, and must not call the Conversation.
	Redact func(text string) string

	// AutoRecall quotes, in each new user message, the hidden messages that
	// match it best. The quotes are labelled as data, and then stay as they are.
	//
	// In a chat, a question may get most of the room, and a remark a little, for a
	// close match. In a tool loop only a question gets a quote. Quotes are not cached
	// and bring the next edit nearer, so on a small budget they can cost more than they save.
	AutoRecall bool

	// Retriever adds to the word search of AutoRecall and of the recall tool. Nil means words alone.
	Retriever Retriever

	// ClipRequest allows cutting the middle out of the user's latest message
	// when nothing else makes it fit.
	ClipRequest bool

	// Pin is asked about each new message. Those it accepts are pinned.
	Pin func(Message) bool

	// MaxHidden bounds memory: when more messages than this are hidden, the
	// oldest are erased for good, though not by the Fit that hides them. Zero
	// means keep them all.
	//
	// The summary and the record stay, as does any message that the view still quotes.
	// So do a digest, by which FitHistory knows the rest, and what [Conversation.Find] sees.
	MaxHidden int

	// Prices are used for [Usage.MoneySaved], and by HoldPrunes and HoldSummaries.
	Prices Prices

	// OnEvent hears of everything that happens. It runs on the goroutine that
	// caused the event, with no lock held.
	OnEvent func(Event)
}

// ToolRoles names tools whose meaning cannot be told from the shape of their
// calls. A name must match exactly.
type ToolRoles struct {
	// Writes change something, and the record lists what.
	Writes []string

	// Plans are given the agent's whole plan, and the record keeps the latest.
	Plans []string

	// Keep return instructions, as a skill's loader does. The latest result for
	// each set of arguments stays word for word, as part of the brief.
	Keep []string
}

// Thresholds holds the confidence needed to prune each kind of message.
// Zero means 0.8, and anything over 1 means never.
type Thresholds struct {
	User, Assistant, Tool float64
}

// Prices are what a million tokens cost, in any currency. CacheRead and
// CacheWrite default to Input.
type Prices struct {
	Input, CacheRead, CacheWrite, Output float64
}

// Settings are the parts of a [Config] that can change while a Conversation
// runs. Once set, they are saved with it and take the Config's place.
type Settings struct {
	Budget int

	// PausePruning leaves out the instructions and tags, and ignores
	// suggestions.
	PausePruning   bool
	ManualApproval bool
	Thresholds     Thresholds
}
