// Package corpus gives tests the recorded transcripts and traffic that are kept
// outside the repository, in a folder named shared beside it, or wherever
// WINNOW_SHARED points. A test that needs them skips when they are absent.
package corpus

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Transcript is a row of corpus/transcripts/*.jsonl.gz.
type Transcript struct {
	ID        string          `json:"id"`
	API       string          `json:"api"`
	Request   json.RawMessage `json:"request"`
	Needs     []Need          `json:"needs"`
	Usage     []Usage         `json:"usage"`
	Questions []Question      `json:"questions"`

	// Times has, for each item of the request's input, the seconds since the first.
	Times []float64 `json:"times"`
}

// Need is text that the model put in a tool call in message At, and that last
// stood in message From.
type Need struct {
	At   int    `json:"at"`
	From int    `json:"from"`
	Text string `json:"text"`
	Kind string `json:"kind"`
}

// Usage is what the provider reported for the reply in message At.
type Usage struct {
	At     int `json:"at"`
	Input  int `json:"input"`
	Output int `json:"output"`
}

// Question is asked after a whole chat. Evidence holds message indexes.
type Question struct {
	Question string `json:"question"`
	Category int    `json:"category"`
	Evidence []int  `json:"evidence"`
}

// Transcripts returns the set named coding, codex, support or chat.
func Transcripts(tb testing.TB, set string) []Transcript {
	tb.Helper()
	return Rows[Transcript](tb, "corpus/transcripts/"+set+".jsonl.gz")
}

// Rows decodes a JSON Lines file of the shared folder, gzipped or not.
func Rows[Row any](tb testing.TB, name string) []Row {
	tb.Helper()
	file, err := os.Open(Path(tb, name))
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	var lines io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if lines, err = gzip.NewReader(file); err != nil {
			tb.Fatalf("%s: %v", name, err)
		}
	}
	var rows []Row
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			tb.Fatalf("%s, row %d: %v", name, len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	return rows
}

// Tool is a definition as an MCP server lists it.
type Tool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// Tools returns the definitions of GitHub's MCP server.
func Tools(tb testing.TB) []Tool {
	tb.Helper()
	return Rows[[]Tool](tb, "corpus/tools.json.gz")[0]
}

// Path returns where a file of the shared folder is, or skips the test.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	shared := os.Getenv("WINNOW_SHARED")
	if shared == "" {
		shared = filepath.Join(repositoryRoot(), "..", "shared")
	}
	path := filepath.Join(shared, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("skipped: the recorded data %s is absent", name)
	}
	return path
}

// repositoryRoot looks for the licence, since a nested module has a go.mod too.
func repositoryRoot() string {
	dir, _ := os.Getwd()
	for {
		if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}
