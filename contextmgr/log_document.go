package contextmgr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Each formatVersion only adds to the one before, so one reader opens them all.
const formatVersion = 3

// document is a saved conversation, or one batch of changes to one.
type document struct {
	Version int      `json:"winnow"`
	Records []record `json:"records"`
}

func encode(records []record) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document{formatVersion, records}); err != nil {
		return nil, fmt.Errorf("contextmgr: saving: %w", err)
	}
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), nil
}

// replay applies a document. After an error the log is unfit for use.
func (l *log) replay(data []byte) error {
	var doc document
	// A newer format may not decode at all, so its version is the better cause.
	err := json.Unmarshal(data, &doc)
	switch {
	case doc.Version > formatVersion:
		return fmt.Errorf("contextmgr: the conversation was saved in format version %d, and this release reads up to version %d: upgrade to open it", doc.Version, formatVersion)
	case err != nil:
		return fmt.Errorf("contextmgr: the saved conversation is damaged: %w", err)
	case doc.Version < 1:
		return errors.New(`contextmgr: not a saved conversation: it has no "winnow" version`)
	case len(doc.Records) == 0 || doc.Records[len(doc.Records)-1].Status == nil:
		return errors.New("contextmgr: the saved conversation is damaged: it does not end with a status record")
	}
	if err := l.load(doc.Records); err != nil {
		return fmt.Errorf("contextmgr: the saved conversation is damaged: %w", err)
	}
	return nil
}

// text is a string that survives JSON even when it is not UTF-8.
type text string

type rawBytes struct {
	Base64 []byte `json:"base64"`
}

func (t text) MarshalJSON() ([]byte, error) {
	if !utf8.ValidString(string(t)) {
		return json.Marshal(rawBytes{[]byte(t)})
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(string(t))
	return data.Bytes(), err
}

func (t *text) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawBytes
	err := json.Unmarshal(data, &raw)
	*t = text(raw.Base64)
	return err
}
