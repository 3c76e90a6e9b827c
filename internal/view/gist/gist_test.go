package gist

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestLinesAreTheTellingOnes(t *testing.T) {
	noise := strings.Repeat("=== RUN   TestOther\n--- PASS: TestOther (0.00s)\n", 40)
	for output, want := range map[string][]string{
		noise + "--- FAIL: TestRound (0.00s)\n    tax_test.go:41: got 2.35, want 2.34\n" + noise: {
			"--- FAIL: TestRound (0.00s)", "tax_test.go:41: got 2.35, want 2.34"},
		"// Copyright 2020 The Authors.\n// Use is governed by a licence.\n\npackage billing\n\nimport \"math\"\n\nfunc Round(x float64) int {\n\treturn int(math.Round(x)) + somethingLong\n}\n": {
			"package billing", "func Round(x float64) int {"},
		"     7→\tError: not an event, only a long line of a file\n     8→func Parse(text string) (Tree, error) {\n": {"func Parse(text string) (Tree, error) {"},
		`{"output":"Wall time: 2s\nok  \tshop/billing\t0.2s\n","metadata":{"exit_code":0}}`:                          {"ok shop/billing 0.2s"},
		"Chunk ID: 5c1\nWall time: 1s\nProcess exited with code 2\nOutput:\nno rule\n":                               {"Process exited with code 2", "no rule"},
		strings.Repeat("é", 100): {strings.Repeat("é", 35) + "…"},
	} {
		assert.Equal(t, want, Lines(output, 70))
	}
}

func TestFailed(t *testing.T) {
	for output, want := range map[string]bool{
		"Error: the old text was not found":                               true,
		"<tool_use_error>File does not exist.</tool_use_error>":           true,
		"Exit code 1\nlint found problems":                                true,
		"Chunk ID: 1\nWall time: 1s\nProcess exited with code 2\nx":       true,
		"many\nlines\nof\nplain\nold\noutput\nCommand exited with code 1": true,
		"apply_patch verification failed: no such lines":                  true,
		"ValueError: bad date":                                            true,
		`{"error":{"code":404}}`:                                          true,
		`{"output":"","metadata":{"exit_code":1}}`:                        true,
		`{"success":false}`:                                               true,
		`{"error":null,"status":"failed","payment":"p1"}`:                 false,
		"Process exited with code 0\nError: only a line of a file":        false,
		"errors.go\nmain.go":                                              false,
		"error.go\nmain.go":                                               false,
		"package main\n// Error: see below":                               false,
		"":                                                                false,
	} {
		assert.Equal(t, want, Failed(output), output)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("--- FAIL: x\n  1→é\n", 10)
	f.Add(`{"output":"a\nb","exit_code":1}`, 100)
	f.Fuzz(func(t *testing.T, output string, size int) {
		size %= 1000
		joined := strings.Join(Lines(output, size), "\n")
		assert.LessOrEqual(t, len(joined), max(size, 0)+len("…"))
		assert.True(t, utf8.ValidString(joined) || !utf8.ValidString(output))
		assert.NotPanics(t, func() { Failed(output) })
	})
}

func TestDataIsNoEnvelope(t *testing.T) {
	const data = `{"author":"ada_77","content":"Please refund the whole order today"}`
	assert.Equal(t, data, Unwrap(data))
}
