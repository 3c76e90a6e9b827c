// Package transport keeps an agent inside its context window from within its
// HTTP client, so that the agent keeps its SDK, its message types and its history.
//
// A [Transport] fits each request for a reply in the OpenAI Chat, OpenAI
// Responses, Anthropic Messages, Gemini, Ollama and Bedrock Converse formats, and
// takes the model's prune suggestions out of each reply, streamed or not.
// Everything else passes through untouched.
//
// # Replies
//
// After a conversation's first edit, a reply loses the model's suggestions and any tags that it
// echoed. Code and the user's own words stay, and citations point into the text that the client
// gets. If nothing else is left, the suggestions are applied and the model is asked again, once. In
// a stream, only the opening events wait, for the first content, and the closing ones, for the
// store.
//
// Citations' offsets are in code points for OpenAI and in bytes for Gemini. On Responses, a message
// that follows reasoning stays even if it is now empty, since the API takes neither back alone. A
// request with Gemini's continuationToken is fitted as the first was, and the suggestions in its
// reply are taken out but not applied.
//
// Unless Config.Eager is set, suggestions are asked for about two turns before each edit but the
// first. Where the room is under 2,000 tokens, instructions and tags are left out, as they would
// cost more than they save.
//
// # Cache markers
//
// Config.Cache marks the end of each request, the system prompt with the tools, and the user's
// opening. That holds for Anthropic's API, and for a model named as Claude on Converse or a Chat
// Completions gateway.
//
// If your client sets its own, they stay. The marker of a hidden message moves to the one before
// it. From the first edit on, Winnow also marks the opening, the system prompt and what stands
// before its notes, so that later edits leave them cached. It never goes past four markers, and
// caches nothing beyond your last. If all four are in use, it moves those in the history to the
// opening and the system prompt, except for the last two.
//
// If a fitted request is refused, it is sent again without the markers that Winnow added.
//
// # Recall
//
//   - Each of winnow_earlier_rounds has input_tokens (cached ones included), cache_read_tokens,
//     cache_write_tokens and output_tokens.
//   - If the model calls the client's tools too, the client gets only its own calls, and the next
//     request carries both results.
//   - With Gemini's streamFunctionCallArguments, the client gets the pieces of its own calls as they
//     come, and none of a recall.
//   - A reply has Claude's thinking of its first round only, since Claude refuses a message that
//     joins two replies' thinking. Each round runs in the container of the one before.
//   - Recalls stay in the conversation, so that the cache and signed reasoning hold. They are lost
//     if the client changes that reply's text or call IDs. A result goes when a message that it
//     quotes is erased, shortened or taken out.
//   - A model that recalls after it was told to answer is asked once more with its recalls taken
//     out and what they found quoted. That request lacks the tool, except on Anthropic, where it
//     keeps the tools for the cache and forbids every call.
//   - If the model gives nothing even then, or a later round's reply cannot be read, that is a 502.
//     Once a stream has begun, an error is an event.
//
// # Deferred tools
//
// Deferral begins when an edit is due and definitions take over three quarters of the budget, or
// when they take over a third and the request cannot fit. These stay whole: the tools called last,
// up to an eighth of the budget; those in the request's tool choice; built-in ones, those that the
// provider defers, and any with a cache marker. A tool stays loaded until an edit finds it idle,
// with definitions over a third of the budget. A model that calls one that is not loaded is given
// the definition, and writes the call anew.
//
// The search goes by words, with a short list of English synonyms. If the names would take over a
// tenth of the budget, the rest are only counted, and a query still finds them.
//
// Where recall is not offered, every tool is sent, unless the request forces one by name.
//
// # Limits and refusals
//
// An overflow is known by its code or its wording, even in a 500 or a stream, or by an empty reply
// that stopped for lack of context. Too many bytes or images count too, but set no limit on tokens.
// If the error names no limit, a smaller size is tried, and kept for that conversation alone.
//
// A request that may be within the window, and is well within Config.Budget, goes as it was written
// and is not refused. The cost of a PDF's page varies severalfold, so with no budget it counts as
// 1,500 tokens at most. Under a budget it counts high, but the request is sent if the low count is
// well within that budget. On Ollama, an image counts as about 768 tokens at most.
//
// If a refused request succeeds with no instructions, tags or recall, its conversation stays so for
// that model. The second fallback holds until the next edit.
package transport
