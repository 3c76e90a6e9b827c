package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// FormatVersion is the version that is written. Each only adds to the one before,
// so one reader opens them all.
const FormatVersion = 3

// Document is a saved conversation, or one batch of changes to one.
type Document struct {
	Version int      `json:"winnow"`
	Changes []Change `json:"records"`
}

func Encode(changes []Change) ([]byte, error) {
	data, err := marshal(Document{FormatVersion, changes})
	if err != nil {
		return nil, fmt.Errorf("contextmgr: saving: %w", err)
	}
	return data, nil
}

// marshal is [json.Marshal], but leaves <, > and & as they are.
func marshal(v any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

// Replay applies a document. After an error the log is unfit for use.
func (l *Log) Replay(data []byte) error {
	var doc Document
	// A newer format may not decode at all, so its version is the better cause.
	err := json.Unmarshal(data, &doc)
	switch {
	case doc.Version > FormatVersion:
		return fmt.Errorf("contextmgr: the conversation was saved in format version %d, and this release reads up to version %d: upgrade to open it", doc.Version, FormatVersion)
	case err != nil:
		return fmt.Errorf("contextmgr: the saved conversation is damaged: %w", err)
	case doc.Version < 1:
		return errors.New(`contextmgr: not a saved conversation: it has no "winnow" version`)
	case len(doc.Changes) == 0 || doc.Changes[len(doc.Changes)-1].Status == nil:
		return errors.New("contextmgr: the saved conversation is damaged: it does not end with a status")
	}
	if err := l.Load(doc.Changes); err != nil {
		return fmt.Errorf("contextmgr: the saved conversation is damaged: %w", err)
	}
	return nil
}

// Text is a string that survives JSON even when it is not UTF-8.
type Text string

type rawBytes struct {
	Base64 []byte `json:"base64"`
}

func (t Text) MarshalJSON() ([]byte, error) {
	if !utf8.ValidString(string(t)) {
		return marshal(rawBytes{[]byte(t)})
	}
	return marshal(string(t))
}

func (t *Text) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawBytes
	err := json.Unmarshal(data, &raw)
	*t = Text(raw.Base64)
	return err
}
