// Package store keeps conversations in files or in a SQL database, so that
// they outlive the process and can be shared by replicas.
//
// [OpenFiles] needs only a folder. [OpenSQL] takes SQLite or PostgreSQL through
// the caller's own driver. Both give a [contextmgr.Store] for
// [contextmgr.NewChannels], and package storetest checks any other. Neither skips
// or overwrites anything damaged.
package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
)

// describe says what failed, if anything did.
func describe(what string, err error) error {
	if err == nil || errors.Is(err, contextmgr.ErrConflict) {
		return err
	}
	return fmt.Errorf("store: %s: %w", what, err)
}

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %w", contextmgr.ErrDamaged, fmt.Errorf(format, args...))
}

// keyID gives any key a name that is safe in a path and short enough to index.
func keyID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func validate(batch contextmgr.Batch) error {
	if bytes.IndexByte(batch.Data, '\n') >= 0 || bytes.IndexByte(batch.Data, 0) >= 0 || !utf8.Valid(batch.Data) {
		return errors.New("store: a batch must be one line of UTF-8 with no NUL")
	}
	return nil
}
