package estimate

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/count/framing"
	"github.com/winnow/winnow/internal/provider/modelname"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

func geminiRules(n modelname.Name) Rules {
	f := Rules{
		message: 1, system: 1, call: 12, namedResults: true, unquoted: true, argument: 2,
		eachTool: 16, eachProperty: 4, eachNested: 16, envelope: 130, bytesPerToken: 5, streamedOnly: n.Before(300),
	}
	if !n.Before(300) {
		f.forgetful, f.bytesPerToken, f.eachProperty = true, 3.6, 13
	}
	return f
}

// inOnePiece reports whether a signature holds a single protobuf field. That of a
// streamed reply has one for each chunk. This is seen in recordings, not documented.
func inOnePiece(signature string) bool {
	const firstField, headChars = 0x0A, 8
	signature = strings.TrimRight(signature, "=")
	head := strings.NewReplacer("-", "+", "_", "/").Replace(signature[:min(headChars, len(signature))])
	start, err := base64.RawStdEncoding.DecodeString(head)
	if err != nil || len(start) == 0 || start[0] != firstField {
		return false
	}
	length, n := binary.Uvarint(start[1:])
	return n > 0 && 1+n+int(length) == base64.RawStdEncoding.DecodedLen(len(signature))
}

// geminiPreamble leaves out a response schema, which is not billed as input.
func geminiPreamble(p Framing, tok contextmgr.Tokenizer) int {
	if len(p.tools) == 0 {
		return 0
	}
	var words strings.Builder
	total := -framing.Request // Gemini has no such charge
	for _, t := range p.tools {
		write(&words, t.name, " ", t.description)
		properties := writeWords(&words, t.parameters)
		total += p.eachTool + p.eachProperty*properties + p.eachNested*(properties-t.parameters.Get("properties").Len())
	}
	return total + tok.Count(words.String())
}

// writeWords writes a schema's keys and values without their punctuation, and
// returns how many properties it has at any depth.
func writeWords(out *strings.Builder, v rawjson.Value) (properties int) {
	switch v.Kind() {
	case rawjson.Object:
		properties = v.Get("properties").Len()
		for key, member := range v.Members() {
			if member.Present() {
				write(out, " ", key)
				properties += writeWords(out, member)
			}
		}
	case rawjson.Array:
		for _, element := range v.Elements() {
			properties += writeWords(out, element)
		}
	case rawjson.String:
		write(out, " ", v.Str())
	default:
		write(out, " ", v.Raw())
	}
	return properties
}
