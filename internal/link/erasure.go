package link

import (
	"fmt"
	"regexp"
)

// ErasureLabel is the label in which a Conversation keeps its latest [Erasure].
const ErasureLabel = "winnow/erasure"

// Erasure tells other replicas, and replies that are under way, that text has gone.
type Erasure struct {
	// Number counts a conversation's erasures from 1. LastID is the highest ID
	// that it had given out by then.
	Number, LastID int
}

func (e Erasure) String() string { return fmt.Sprint(e.Number, e.LastID) }

// ParseErasure returns the zero Erasure for a label that is not set.
func ParseErasure(label string) (e Erasure) {
	if _, err := fmt.Sscan(label, &e.Number, &e.LastID); err != nil {
		return Erasure{}
	}
	return e
}

var transportKey = regexp.MustCompile(`(?s)^([a-z2-7]{20}(?:/.+?)?)(?:~[a-z2-7]{20}\.?)?$`)

// Trunk returns a key of the transport's without the hash that tells its branches
// apart: the account's hash, then "/" and the name if there is one. Any other key is
// its own trunk.
func Trunk(key string) string {
	if match := transportKey.FindStringSubmatch(key); match != nil {
		return match[1]
	}
	return key
}
