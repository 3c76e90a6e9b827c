package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/wire"
	"github.com/winnow/winnow/examples/fit/requestfile"
	"github.com/winnow/winnow/internal/accuracy"
)

func load(opts options, stdin io.Reader, stderr io.Writer) ([]accuracy.Transcript, error) {
	if opts.demo {
		fmt.Fprintln(stderr, "replay: these transcripts are generated, not recorded")
		return accuracy.Works()[0].Generated(3)
	}
	names, err := listFiles(opts.files)
	if err != nil {
		return nil, err
	}
	var all []accuracy.Transcript
	for _, name := range names {
		requests, err := readFile(name, opts.api, stdin)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for i, request := range requests {
			id := name
			if len(requests) > 1 {
				id = fmt.Sprintf("%s #%d", name, i+1)
			}
			if request.Partial {
				return nil, fmt.Errorf("%s: the provider holds this request's history, so there is none to replay", id)
			}
			all = append(all, accuracy.Transcript{ID: id, Request: request})
		}
	}
	whole := withoutEarlierStages(all)
	if len(whole) == 0 {
		return nil, errors.New("the input has no messages")
	}
	if skipped := len(all) - len(whole); skipped > 0 {
		fmt.Fprintf(stderr, "replay: left out %d of %d requests, which are empty or the start of a longer one\n", skipped, len(all))
	}
	for i, t := range whole {
		whole[i].Needs = accuracy.DeriveNeeds(t.Request.Messages)
	}
	return whole, nil
}

// withoutEarlierStages lets a log of every request count each conversation once.
func withoutEarlierStages(all []accuracy.Transcript) []accuracy.Transcript {
	return slices.DeleteFunc(slices.Clone(all), func(t accuracy.Transcript) bool {
		start := t.Request.Messages
		return len(start) == 0 || slices.ContainsFunc(all, func(other accuracy.Transcript) bool {
			longer := other.Request.Messages
			return len(longer) > len(start) && slices.EqualFunc(start, longer[:len(start)], sameMessage)
		})
	})
}

func sameMessage(a, b contextmgr.Message) bool {
	return a.Role == b.Role && slices.EqualFunc(a.Parts, b.Parts, func(p, q contextmgr.Part) bool { return p.Text == q.Text })
}

func listFiles(args []string) (names []string, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err != nil || !info.IsDir() {
			names = append(names, arg)
			continue
		}
		before := len(names)
		err := filepath.WalkDir(arg, func(name string, entry fs.DirEntry, err error) error {
			kind := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains([]string{".json", ".jsonl", ".ndjson"}, kind) {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(names) == before {
			return nil, fmt.Errorf("%s: the folder has no .json or .jsonl files", arg)
		}
	}
	return names, nil
}

func readFile(name string, api wire.API, stdin io.Reader) (_ []*wire.Request, err error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err) // the caller names the file
		}
		defer file.Close()
		stdin = file
	}
	buffered := bufio.NewReader(stdin)
	var text io.Reader = buffered
	if start, _ := buffered.Peek(2); string(start) == "\x1f\x8b" {
		if text, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("cannot unpack it: %w", err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(text, requestfile.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read it to the end: %w", err)
	}
	return requestfile.ParseAll(data, requestfile.Hints{API: api})
}
