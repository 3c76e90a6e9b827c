package content

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/markup"
)

// Digest is a hash, stored in hexadecimal since JSON readers round big numbers.
type Digest uint64

func (d Digest) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(d), 16), nil }

func (d *Digest) UnmarshalText(data []byte) error {
	n, err := strconv.ParseUint(string(data), 16, 64)
	*d = Digest(n)
	return err
}

func Hash(fields ...string) Digest {
	h := sha256.New()
	for _, f := range fields {
		_, _ = fmt.Fprintf(h, "%d:%s", len(f), f)
	}
	return Digest(binary.BigEndian.Uint64(h.Sum(nil)))
}

// DigestOf ignores what clients change in a message that they keep.
func DigestOf(m message.Message) Digest {
	fields := []string{string(m.Role)}
	for _, p := range m.Parts {
		if p.Media != nil {
			fields = append(fields, p.Media.Ref)
		} else if p.Kind == message.PartOpaque {
			fields = append(fields, p.Text, p.CallID)
		}
	}
	return Hash(fields...) + ReplyDigest(m)
}

// ExactDigest ignores only tags, labels and encoding.
func ExactDigest(m message.Message) Digest {
	fields := []string{string(m.Role)}
	for _, p := range m.Parts {
		fields = append(fields, string(p.Kind), markup.TrimTags(p.Text), p.CallID, p.Name)
		if p.Media != nil {
			fields = append(fields, p.Media.Ref)
		}
	}
	return Hash(fields...)
}

// ReplyDigest identifies a reply by what SDKs keep of it: they may drop its
// reasoning, trim its text and write its arguments anew.
func ReplyDigest(m message.Message) Digest {
	fields := []string{strings.Join(strings.Fields(m.Text()), "")}
	for _, p := range m.Parts {
		if p.Kind != message.PartToolCall {
			continue
		}
		var arguments any
		canonical := []byte(p.Text)
		if json.Unmarshal(canonical, &arguments) == nil {
			canonical, _ = json.Marshal(arguments)
		}
		fields = append(fields, p.Name, string(canonical))
	}
	return Hash(fields...)
}
