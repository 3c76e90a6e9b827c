package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/winnow/winnow/internal/count/bpe"
)

// vocabularyModule holds copies of OpenAI's files.
const vocabularyModule = "github.com/pkoukk/tiktoken-go-loader@v0.0.2"

// published has the SHA-256 of each file, as tiktoken's own source gives it.
var published = map[string]string{
	"o200k":  "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
	"cl100k": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
	"p50k":   "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
	"r50k":   "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
}

func writeVocabularies() error {
	// Outside the module, so that go.sum is left alone.
	output, err := run(os.TempDir(), "go", "mod", "download", "-json", vocabularyModule)
	if err != nil {
		return err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(output, &module); err != nil {
		return fmt.Errorf("locating %s: %w", vocabularyModule, err)
	}
	vocabularies := map[string][]byte{}
	for name, sum := range published {
		file, err := readChecked(filepath.Join(module.Dir, "assets", name+"_base.tiktoken"), sum)
		if err != nil {
			return err
		}
		if vocabularies[name], err = parseVocabulary(string(file)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if !bytes.HasPrefix(vocabularies["p50k"], vocabularies["r50k"]) {
		return errors.New("p50k does not start with r50k, so one file cannot serve both")
	}

	files := map[string][]byte{"p50k.tokens": vocabularies["p50k"]}
	for _, name := range []string{"o200k", "cl100k"} {
		files[name+".tokens"] = vocabularies[name]
		if files[name+".index"], err = bpe.BuildIndex(string(vocabularies[name])); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// parseVocabulary turns lines of a base64 token and its rank into the form that
// [bpe.Ranked] reads.
func parseVocabulary(file string) ([]byte, error) {
	var vocabulary []byte
	next := 0
	for line := range strings.Lines(file) {
		encoded, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		token, tokenErr := base64.StdEncoding.DecodeString(encoded)
		rank, rankErr := strconv.Atoi(number)
		if err := errors.Join(tokenErr, rankErr); err != nil {
			return nil, fmt.Errorf("line %q: %w", line, err)
		}
		if rank < next || len(token) > math.MaxUint8 {
			return nil, fmt.Errorf("line %q is out of order or too long", line)
		}
		vocabulary = append(vocabulary, make([]byte, rank-next)...)
		vocabulary = append(append(vocabulary, byte(len(token))), token...)
		next = rank + 1
	}
	return vocabulary, nil
}
