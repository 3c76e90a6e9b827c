// Generate writes the tables of package bpe into the current folder. It fetches
// its sources with the go and npm commands, and checks each against a SHA-256.
package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	for _, write := range []func() error{writeVocabularies, writeClasses} {
		if err := write(); err != nil {
			fmt.Fprintln(os.Stderr, "generate:", err)
			os.Exit(1)
		}
	}
}

// run returns what a command prints when run in dir.
func run(dir, name string, args ...string) ([]byte, error) {
	command := exec.Command(name, args...)
	command.Dir, command.Stderr = dir, os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return output, nil
}

func readChecked(path, wantSHA256 string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != wantSHA256 {
		return nil, fmt.Errorf("%s has SHA-256 %s, want %s", path, got, wantSHA256)
	}
	return data, nil
}
