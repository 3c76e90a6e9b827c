// Bot is a team chat bot, on Channels and the OpenAI SDK with no transport. It has
// streaming, tools, a store and "forget me". All that converts between the SDK's
// types and Winnow's is in glue.go. It reads OPENAI_API_KEY and OPENAI_BASE_URL.
//
// Standard input stands in for the chat service, with one post on each line:
//
//	ops ann: P-102 sounded rough on day 9
//	ops bob: @bot is Ann right?
//	ops ann: forget me
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/openai/openai-go/v3"
)

func main() {
	dir := flag.String("store", "bot-store", "the `folder` that keeps the channels")
	flag.Parse()
	if err := run(context.Background(), *dir, os.Stdin, log.New(os.Stderr, "", 0), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

var postLine = regexp.MustCompile(`^(\S+) +([^:\s][^:]*): *(\S.*)$`)

// run serves the posts in input. Answers stream to output from several goroutines.
func run(ctx context.Context, dir string, input io.Reader, notices *log.Logger, output io.Writer) error {
	b, err := openBot(openai.NewClient(), dir)
	if err != nil {
		return err
	}
	report := func(p post, err error) {
		if err != nil {
			notices.Printf("%s: %v", p.channel, err)
		}
	}
	show := func(text string) { _, _ = io.WriteString(output, text) }
	var answers sync.WaitGroup
	lines := bufio.NewScanner(input)
	for lines.Scan() {
		fields := postLine.FindStringSubmatch(lines.Text())
		if fields == nil {
			notices.Print("write a post as CHANNEL SPEAKER: TEXT")
			continue
		}
		p := post{id: rand.Text(), channel: fields[1], speaker: fields[2], text: fields[3]}
		if strings.EqualFold(strings.TrimSpace(p.text), "forget me") {
			if err = b.forget(ctx, p.speaker); err == nil {
				show(fmt.Sprintf("I have forgotten %s.\n", p.speaker))
			}
		} else if err = b.hear(ctx, p); err == nil && strings.Contains(p.text, "@bot") {
			answers.Go(func() {
				report(p, b.answer(ctx, p, show))
				show("\n")
			})
		}
		report(p, err)
	}
	answers.Wait()
	return errors.Join(lines.Err(), b.channels.Close(ctx))
}
