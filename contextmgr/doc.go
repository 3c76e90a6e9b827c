// Package contextmgr keeps an LLM agent's conversation inside its context
// window.
//
// A [Conversation] holds a log of messages and of edits, and derives from it the
// [View] to send to the model. Either add messages and call [Conversation.Fit],
// or keep your own history and hand all of it to [Conversation.FitHistory].
// [Channels] holds many conversations and keeps them in a [Store].
//
// # What Fit does
//
//	history --align--> LOG --snapshot--> plan --edits--> commit --> LOG --render--> view
//	                                      |  ^
//	                                      v  |
//	                                   Compressor
//
// Fit hands a snapshot of the log to a planner, which tries edits on a draft. It
// prunes what the model suggested, and then goes down one ordered list to a target:
// tool output gives way to stubs, and steps to a summary or the record. As a last
// resort it clips what is too big on its own.
// The planner changes nothing. If it wants a summary, Fit releases its lock,
// calls the [Compressor] and plans again, unless summaries run in the background.
// Then it commits the edits to the log and renders the view.
//
// A step is the unit of hiding: a user message, or an assistant message with
// its reasoning and its tool results. Notes stand for what is hidden: a model's
// summaries, and a record that code writes. The brief (the opening messages, the
// task, loaded skills and the user's answers) stays word for word, up to a third of the room.
//
// # Promises
//
// A [Pruner] or a [Compressor] only proposes. Whatever they do, and whatever the
// history:
//
//   - A view fits the budget, or Fit returns a [*BudgetError] and changes nothing.
//   - A tool call stays or goes with its results, and reasoning is never altered.
//   - System and pinned messages, the user's latest message and the newest step
//     are never hidden.
//   - Originals stay in the log unless you erase them, and edits can be undone.
//   - Between edits, each view starts with the one before.
//   - Fit, called twice, changes nothing the second time.
//   - Text from a tool or a summary never gets the system role.
//   - A call is shown with the arguments that it had, or not as a call. Only
//     one that may not be hidden and cannot fit has them cut.
//   - What you erase is not sent again in any form.
//   - There is no I/O, logging or goroutine unless you ask for it.
package contextmgr
