// Package history is the log of a conversation: its messages, the edits that hide them, its
// stored format, and erasure. It knows no budget and no policy.
//
// # The stored format
//
// A document is one line of JSON, {"winnow":3,"records":[…]}. Records apply in order. Each has one
// of the keys below, and the last is always a status. Version 1 lacks what is marked ² or ³, and
// version 2 what is marked ³. Both open as they are, and a store's log may mix versions.
//
//   - system: replaces the system prompt; a list of messages
//   - message: appends a message
//   - replace ²: gives known messages a new form; a list of message and stubs, the cuts that take
//     the place of its old ones
//   - erasures ²: replaces what is known of erased messages; a list of message, digest, after (its
//     place), adrift (that place was rewound) and calls (their IDs)
//   - edit: changes the view; number, kind (² record), messages, reason, saved, text, after, as in
//     Edit; needs, the message that a rewind must keep for it to stay; anchor, the message that its
//     text follows; cuts, each the new text of a message's part; from, the proposals it carried
//     out; undoes; sheds_summaries
//   - ledger: replaces the record of hidden steps; text, anchor, needs
//   - proposals: replaces the open suggestions; a list of reply, summary and suggestions, each
//     with message, confidence, reason, pending. One that is marked shelved is void.
//   - ready: holds a summary that is not yet in the view; no messages means none; text, messages;
//     base, the summary that it builds on; ³ skips_closing, its writer did not see the request's
//     closing messages
//   - pin: pins or unpins; message, pinned
//   - rewind: removes all after a message; its ID
//   - turn: notes a request's size; after, sent, unmanaged, counted
//   - status: replaces the small state; adds ³ transport, meter, start, deferral, tally_base, tools,
//     clears_output, asked_in, rejected and own_tool_tokens
//
// [Status] and the types of its fields describe the rest. Versions 1 and 2 kept transport in labels
// that start with "transport/", and had tokens_saved and money_saved in place of meter; both are
// read into the new fields. The label winnow/erasure holds the count of erasures, and the last ID
// at the latest.
//
// A message has these fields:
//
//   - id, role, parts, native, pinned, edited; ² speaker, time, key: As in Message
//   - size, scale: Its tokens, and the calibration that its tag shows
//   - erased: The count, size and digest of messages just before it that went for MaxHidden, and ²
//     their labels (id, role, speaker, time, key)
//   - was_hidden: It has been hidden
//   - formerly ²: The IDs that it had before it made way for a reply
//   - blank, after_gap ²: It only keeps an erased message's place; one came just before it
//   - optional ²: A history need not hold it
//   - own_tool ²: The recall tool's name, and ³ after spaces those of any deferred tools, on a
//     reply whose calls of them the client never saw. The next message holds their results.
//   - copy ²: A digest of the one reply that the client got for such steps and this message
//
// A part is a [storedPart]; failed is ², and its media's title ³.
//
// A missing field is zero. Text that is not UTF-8 is written {"base64":"…"}. Digests are
// hexadecimal. An erased message's is 64 bits of unsalted SHA-256.
//
// A store's log starts with a snapshot, which holds the whole conversation; later batches hold
// changes. A new snapshot replaces the log when text is erased or leaves the caller's history, or
// when most of the log is out of date.
package history
