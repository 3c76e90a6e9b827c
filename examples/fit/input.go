package main

import (
	"fmt"
	"io"
	"os"

	"github.com/winnow/winnow/examples/fit/requestfile"
)

func readInput(opts options, stdin io.Reader) (*requestfile.Input, error) {
	name := "standard input"
	if opts.file != "" && opts.file != "-" {
		file, err := os.Open(opts.file)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, stdin = opts.file, file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, requestfile.MaxSize+1))
	if err != nil {
		return nil, err
	}
	in, err := requestfile.Parse(data, requestfile.Hints{API: opts.api, Model: opts.model})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return in, nil
}
