package contextmgr

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// digest is a hash, stored in hexadecimal since JSON readers round big numbers.
type digest uint64

func (d digest) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(d), 16), nil }

func (d *digest) UnmarshalText(data []byte) error {
	n, err := strconv.ParseUint(string(data), 16, 64)
	*d = digest(n)
	return err
}

func hashOf(fields ...string) digest {
	h := sha256.New()
	for _, f := range fields {
		_, _ = fmt.Fprintf(h, "%d:%s", len(f), f)
	}
	return digest(binary.BigEndian.Uint64(h.Sum(nil)))
}
