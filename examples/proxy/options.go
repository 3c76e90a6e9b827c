package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/contextmgr/store"
	"github.com/winnow/winnow/contextmgr/transport"
)

type options struct {
	listen   string
	upstream *url.URL
	budget   int
	store    string
	inspect  string
	verbose  bool

	accountHeader, inspectToken string

	eager, observe, failOpen bool
	keepAllTools             bool
	allowedHosts             []string
	drain, expire            time.Duration

	budgets        map[string]int
	windowShare    float64
	keepTools      []string
	cache          bool
	cacheTTL       time.Duration
	summaryTimeout time.Duration
	passOneShots   bool

	noPrune, noSummary, noMask, noRecord, noRecall, noClip bool
}

var headerName = regexp.MustCompile(`^[\w.-]+$`)

func parseOptions(args []string, stderr io.Writer) (options, error) {
	o := options{budgets: map[string]int{}, inspectToken: strings.TrimSpace(os.Getenv(tokenVariable))}
	flags := flag.NewFlagSet("proxy", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	upstream := flags.String("upstream", "", "the provider's `URL`, such as https://api.openai.com (required)")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8787", "the `address` to serve on; with no host, loopback")
	flags.IntVar(&o.budget, "budget", 0, "the most input `tokens` in a request; 0 means the model's limit")
	flags.Func("model-budget", "`MODEL=TOKENS` takes the place of -budget for that model; may be repeated", func(text string) error {
		model, number, _ := strings.Cut(text, "=")
		tokens, err := strconv.Atoi(number)
		if model == "" || err != nil || tokens <= 0 {
			return errors.New("it needs a model and tokens above zero, such as gpt-4o=32000")
		}
		o.budgets[model] = tokens
		return nil
	})
	flags.Float64Var(&o.windowShare, "window-share", 0, "also hold a request to this `share` of its model's window, from 0 to 1")
	flags.BoolVar(&o.keepAllTools, "keep-all-tools", false, "send every tool's definition, even if that leaves the conversation no room")
	flags.BoolVar(&o.eager, "eager", false, "ask the model what to forget from the first turn, instead of leaving requests untouched until the budget is near")
	flags.BoolVar(&o.observe, "observe", false, "change nothing, and report what would have been sent and saved")
	flags.BoolVar(&o.failOpen, "fail-open", false, "fit from memory while the store is down, instead of answering 502")
	flags.DurationVar(&o.expire, "expire", 0, "delete conversations that have been idle for this long; 0 means never")
	flags.DurationVar(&o.drain, "drain", 5*time.Minute, "how long replies may take to finish after SIGTERM")
	flags.Func("allow-host", "also answer to this host `name`, and to web pages from it; may be repeated", func(name string) error {
		if name == "" || strings.Contains(name, "/") {
			return errors.New("it needs a host name, such as host.docker.internal")
		}
		o.allowedHosts = append(o.allowedHosts, name)
		return nil
	})
	flags.Func("account-header", "tell accounts apart by the header with this `name`, which a gateway of yours must set, instead of by credentials", func(name string) error {
		if o.accountHeader = name; !headerName.MatchString(name) || strings.EqualFold(name, transport.ConversationHeader) {
			return errors.New("it needs the name of a header of your own, such as X-Tenant")
		}
		return nil
	})
	flags.StringVar(&o.store, "store", "", "keep conversations in this `folder`, across restarts")
	flags.StringVar(&o.inspect, "inspect", "", "serve the inspector, /healthz and /metrics on this `address`; off loopback, the inspector needs "+tokenVariable)
	flags.BoolVar(&o.passOneShots, "pass-one-shots", false, "send a request with no reply in it whole, if it is over the budget but within the model's window")
	flags.BoolVar(&o.cache, "cache", false, "add cache markers to requests for Claude that have none")
	flags.DurationVar(&o.cacheTTL, "cache-ttl", 0, "how long the provider caches a prompt; 0 means the model's usual time or what the request asks for, negative means for ever")
	flags.DurationVar(&o.summaryTimeout, "summary-timeout", 0, "the longest that one request waits for summaries; 0 means 2m, negative means no limit")
	flags.Func("keep-tool", "keep the latest results of the tool with this `name` word for word; may be repeated", func(name string) error {
		if name == "" {
			return errors.New("it needs a tool's name")
		}
		o.keepTools = append(o.keepTools, name)
		return nil
	})
	flags.BoolVar(&o.verbose, "v", false, "log every edit")
	flags.BoolVar(&o.noPrune, "no-prune", false, "do not ask the model what to forget")
	flags.BoolVar(&o.noSummary, "no-summary", false, "drop old steps instead of summarising them")
	flags.BoolVar(&o.noMask, "no-mask", false, "keep old tool output whole")
	flags.BoolVar(&o.noRecord, "no-ledger", false, "leave out the record: the plan, changes, failures and values kept from hidden steps")
	flags.BoolVar(&o.noRecall, "no-recall", false, "do not offer the model the recall tool, or quote hidden messages that match a new one")
	flags.BoolVar(&o.noClip, "no-clip", false, "refuse a user's message that is too big, instead of cutting its middle")
	err := flags.Parse(args)
	if err != nil {
		fmt.Fprintln(stderr, "usage: proxy -upstream URL [flags]")
		flags.SetOutput(stderr)
		flags.PrintDefaults()
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if o.budget < 0 {
		return o, fmt.Errorf("-budget cannot be negative, got %d", o.budget)
	}
	if shareOK := o.windowShare >= 0 && o.windowShare <= 1; !shareOK {
		return o, fmt.Errorf("-window-share must be from 0 to 1, got %v", o.windowShare)
	}
	if o.expire < 0 || o.drain < 0 {
		return o, errors.New("-expire and -drain cannot be negative")
	}
	if o.listen = loopbackByDefault(o.listen); o.inspect != "" {
		o.inspect = loopbackByDefault(o.inspect)
	}
	o.upstream, err = parseUpstream(*upstream)
	return o, err
}

// loopbackByDefault keeps ":8787" private. Every interface is "0.0.0.0:8787".
func loopbackByDefault(address string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && host == "" {
		return net.JoinHostPort("127.0.0.1", port)
	}
	if !strings.Contains(address, ":") && strings.Trim(address, "0123456789") == "" {
		return net.JoinHostPort("127.0.0.1", address)
	}
	return address
}

func parseUpstream(text string) (*url.URL, error) {
	upstream, err := url.Parse(text)
	switch {
	case text == "":
		return nil, errors.New("-upstream is required, such as -upstream https://api.openai.com")
	case err != nil || upstream.Hostname() == "" || upstream.Scheme != "http" && upstream.Scheme != "https":
		return nil, fmt.Errorf("-upstream must be a URL that starts with http:// or https://, got %q", text)
	case upstream.User != nil:
		return nil, errors.New("-upstream cannot hold credentials: each client sends its own")
	}
	return upstream, nil
}

func (o options) newTransport(ctx context.Context, onEvent func(contextmgr.Event), onRequest func(context.Context, transport.Report)) (*transport.Transport, error) {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = base.MaxIdleConns // there is only one host
	base.DisableCompression = o.observe
	cfg := transport.Config{
		Base: base, Budget: o.budget, PassOneShots: o.passOneShots, Cache: o.cache, CacheTTL: o.cacheTTL, SummaryTimeout: o.summaryTimeout,
		ModelBudgets: o.budgets, WindowShare: o.windowShare, Eager: o.eager, KeepAllTools: o.keepAllTools, Observe: o.observe, FailOpen: o.failOpen,
		NoRecallTool: o.noRecall, Configure: o.configure, OnEvent: onEvent, OnRequest: onRequest,
	}
	if o.accountHeader != "" {
		cfg.Account = func(r *http.Request) string { return r.Header.Get(o.accountHeader) }
	}
	if o.store != "" && !o.observe {
		files, err := store.OpenFiles(o.store)
		if err == nil {
			err = checkStore(ctx, files)
		}
		if err != nil {
			return nil, fmt.Errorf("-store: %w", err)
		}
		cfg.Store = files
	}
	return transport.New(cfg)
}

func (o options) configure(_ string, cfg *contextmgr.Config) {
	if o.noPrune {
		cfg.Pruner = nil
	}
	if o.noSummary {
		cfg.Compressor = nil
	}
	cfg.ToolRoles.Keep = o.keepTools
	cfg.NoMasking, cfg.NoRecord, cfg.AutoRecall, cfg.ClipRequest = o.noMask, o.noRecord, !o.noRecall, !o.noClip
}
