// Package wire lets a Conversation work on a provider's own JSON, for OpenAI
// Chat, OpenAI Responses, Anthropic Messages, Gemini, Ollama and Bedrock Converse.
//
// [ParseRequest] reads a request body as messages, and [Request.Encode] writes
// a view of them back into it. The JSON is edited in place, never decoded and
// re-encoded, so unknown fields, large integers, signatures and cache markers
// survive, and whatever was not edited keeps its bytes. [ParseReply] reads the
// answer, and a [Client] does all three over plain HTTP.
//
// # How a request reads
//
// Each message of the history is one Message, with its JSON in Native. A system
// prompt kept outside the history comes first. In Responses and Gemini, a run
// of the model's items or turns is one Message, whose Native is an array. Items
// that change the configuration are system messages, and server-side
// compactions are pinned.
//
// Arguments and results that are JSON objects read as compact JSON with sorted
// keys, so that they compare equal whichever SDK wrote them. A Gemini result
// whose only key is "output" reads as that string. A block of a type that is
// not known is an opaque part named after the type.
package wire
