package strict

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// A Provider is a fake of all six APIs, told apart by the path. Serve it as an
// [http.Handler], or use it as an [http.RoundTripper] with no server.
//
// The zero value has no window and always answers "OK.". Set the fields before
// the first request; after that it is safe for concurrent use.
type Provider struct {
	// Reply scripts the answer to a request that is valid and fits.
	// It may be called from several goroutines.
	Reply func(Request) Reply

	// Count gives a request's input tokens. Nil means a quarter of its bytes.
	Count func(api string, body []byte) int

	// Window is the most input tokens that a request may have. Zero means any.
	// Ollama's options.num_ctx can lower it, and Ollama cuts a longer prompt
	// without a word, unless the request says "truncate":false.
	Window int

	// Credentials, if set, must have signed each request.
	Credentials *Credentials

	Quirks

	// BindThinking ties each Claude thinking block to all that came before it.
	// A block that the Provider did not sign, or whose prefix has changed, is
	// refused; the latter is dropped instead if the request asks for that. On Chat
	// Completions it makes the Provider a gateway, for models named Claude.
	BindThinking bool

	// RejectBlockBinding refuses thinking.block_binding, as some gateways do.
	RejectBlockBinding bool

	// JoinModelTurns reads a run of Gemini model turns as one. The genai SDK's
	// Chat keeps each streamed chunk as a turn, so a call may follow the model.
	JoinModelTurns bool

	// ChunkRunes is the length of each streamed piece of text. Zero means 7.
	ChunkRunes int

	// ForgetBodies leaves Body out of the recorded requests, for long replays.
	ForgetBodies bool

	// Cache gives the Provider a prompt cache that never expires.
	Cache bool

	mu       sync.Mutex
	prefixes map[[sha256.Size]byte]int // the tokens of each that is cached
	requests []Request
}

// A Request is what the Provider received, and what it made of it.
type Request struct {
	Number  int // from 1, in order of arrival
	API     string
	Model   string
	Header  http.Header
	Body    []byte
	Stream  bool
	Summary bool // it has the header X-Winnow-Purpose: summary

	Tokens          int      // zero if it is invalid
	Cached, Written int      // of Tokens, those read from the Cache and written to it
	Overflow        bool     // it was larger than the window, or than Quirks allow
	Truncated       bool     // it was answered all the same, and Tokens is what the model saw
	Violation       error    // why it was refused as invalid
	DroppedThinking []string // the paths of the blocks dropped at its request
}

// A Reply is what the scripted model says.
type Reply struct {
	Thinking string
	Text     string
	Calls    []Call
	Cut      bool   // it stopped at the output limit
	Finish   string // if set, why it stopped, in the API's own words

	// Claude hands these over, and must be sent them back: the ID of the container
	// in which it ran code, and a block that compacts the history.
	Container string
	Compacts  bool

	// Status, if set, sends that status and Body in place of all the above.
	Status int
	Body   string
}

// A Call is a tool call in a [Reply].
type Call struct {
	ID        string // empty means a new one
	Name      string
	Arguments string // a JSON object; empty means {}
}

// Requests returns the requests so far, refused ones included.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Violations returns why each invalid request was refused. An overflow is not
// a violation.
func (p *Provider) Violations() []error {
	var violations []error
	for _, request := range p.Requests() {
		if request.Violation != nil {
			violations = append(violations, request.Violation)
		}
	}
	return violations
}

// RoundTrip serves r in memory. A stream is complete by the time it returns.
func (p *Provider) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// ServeHTTP answers a POST to one of the APIs, and 404 to anything else.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := route(r)
	format, ok := formats[request.API]
	if !ok || r.Method != http.MethodPost || r.Body == nil {
		http.NotFound(w, r)
		return
	}
	var err error
	if request.Body, err = io.ReadAll(r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a, err := p.examine(&request, format)
	if err == nil && r.ContentLength > 0 && r.ContentLength != int64(len(request.Body)) {
		err = violation("content-length", "%d bytes were declared and %d sent", r.ContentLength, len(request.Body))
	}
	err = cmp.Or(p.Credentials.verify(r, request.Body), err)
	request.Violation = err
	overWindow := a.window > 0 && request.Tokens > a.window
	quirky := p.tooBulky(request)
	if quirky == nil && overWindow {
		quirky = p.Overflow
	}
	request.Overflow = err == nil && (overWindow || request.Truncated || quirky != nil)
	if a.caches = p.Cache; p.Cache && err == nil && !request.Overflow {
		p.useCache(&request)
	}
	a.Request = p.record(request)

	var invalid *Violation
	switch {
	case errors.As(err, &invalid):
		status := http.StatusBadRequest
		if invalid.Rule == signatureRule {
			status = http.StatusForbidden
		}
		a.writeStatus(w, status, encode(errorBody(request.API, invalid.Message, nil)))
	case quirky != nil:
		a.write(w, *quirky, format)
	case overWindow:
		writeOverflow(w, a)
	case p.Reply != nil:
		a.write(w, p.Reply(a.Request), format)
	default:
		a.write(w, Reply{Text: "OK."}, format)
	}
}

func route(r *http.Request) Request {
	request := Request{Header: r.Header.Clone(), Summary: r.Header.Get("X-Winnow-Purpose") == "summary"}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		request.API = OpenAIChat
	case strings.HasSuffix(path, "/responses"):
		request.API = OpenAIResponses
	case strings.HasSuffix(path, "/v1/messages"):
		request.API = Anthropic
	case strings.HasSuffix(path, "/api/chat"):
		request.API = Ollama
	case strings.HasSuffix(path, "/converse"), strings.HasSuffix(path, "/converse-stream"):
		if _, model, ok := strings.Cut(path[:strings.LastIndex(path, "/")], "/model/"); ok {
			request.API, request.Model, request.Stream = BedrockConverse, model, strings.HasSuffix(path, "-stream")
		}
	default:
		_, rest, _ := strings.Cut(path, "/models/")
		model, method, _ := strings.Cut(rest, ":")
		if method == "generateContent" || method == "streamGenerateContent" {
			request.API, request.Model, request.Stream = Gemini, model, method == "streamGenerateContent"
		}
	}
	return request
}

// examine validates and counts request, and returns what its answer needs to
// know of the body.
func (p *Provider) examine(request *Request, format format) (answer, error) {
	a := answer{chunkRunes: p.ChunkRunes, window: p.Window}
	body, err := decode(request.Body)
	if err != nil {
		return a, err
	}
	switch request.API {
	case Gemini, BedrockConverse: // the path has said both
	case Ollama:
		request.Model, request.Stream, a.window = body.text("model"), body["stream"] != false, p.ollamaWindow(body)
	default:
		request.Model, request.Stream = body.text("model"), body.flag("stream")
	}
	if p.JoinModelTurns && request.API == Gemini {
		joinModelTurns(body)
	}
	if err := cmp.Or(format.validate(body, request.Model), p.check(request, body)); err != nil {
		return a, err
	}
	switch request.API {
	case OpenAIChat:
		a.streamUsage = body.child("stream_options").flag("include_usage")
		if p.BindThinking && strings.Contains(request.Model, "claude") {
			a.binding, _, err = p.checkThinking(throughGateway(body), nil)
		}
	case OpenAIResponses:
		err = checkReasonedItems(body)
	case Anthropic:
		a.binding, request.DroppedThinking, err = p.checkThinking(body, request.Header)
		err = cmp.Or(err, checkHandedOver(body))
	case Gemini:
		a.piecedCalls = body.child("toolConfig").child("functionCallingConfig").flag("streamFunctionCallArguments")
	case Ollama:
		a.thinksToLimit = p.ThinksAtLength && body["think"] != false && body.child("options").has("num_predict")
	case BedrockConverse:
		a.binding, request.DroppedThinking, err = p.checkReasoning(body)
	}
	if err != nil {
		return a, err
	}
	billed := request.Body
	if compacted := request.API == Anthropic && forgetCompacted(body); compacted || len(request.DroppedThinking) > 0 {
		billed = encode(body)
	}
	request.Tokens = p.count(request.API, billed)
	if request.API == Ollama && a.window > 0 && request.Tokens > a.window && p.truncates(body) {
		request.Tokens, request.Truncated = p.truncatedTokens(body, a.window), true
	}
	return a, nil
}

func (p *Provider) count(api string, body []byte) int {
	if p.Count != nil {
		return p.Count(api, body)
	}
	return quarter(len(body))
}

func quarter(size int) int { return (size + 3) / 4 }

func (p *Provider) record(request Request) Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	request.Number = len(p.requests) + 1
	p.requests = append(p.requests, request)
	if p.ForgetBodies {
		p.requests[request.Number-1].Body = nil
	}
	return request
}

func (a answer) write(w http.ResponseWriter, reply Reply, format format) {
	a.Reply = reply
	if a.thinksToLimit && reply.Status == 0 {
		a.Reply = Reply{Thinking: "First, let me consider", Cut: true}
	}
	if a.Compacts && a.API == Anthropic {
		a.binding.reset()
	}
	a.completeCalls()
	switch {
	case a.Status != 0:
		a.writeStatus(w, a.Status, []byte(a.Reply.Body))
	case a.Stream:
		format.framing.write(w, format.stream(a))
	default:
		a.writeStatus(w, http.StatusOK, encode(format.respond(a)))
	}
}
