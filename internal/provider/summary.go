package provider

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow/winnow/contextmgr"
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// SummaryForm is what a server's refusals have shown of how to ask it for a
// summary. The zero value suits most.
type SummaryForm struct {
	Stream   bool     // as the client's request does
	NoSystem bool     // the instructions open the user's message
	Without  []string // the paths of refused fields
}

// SummaryDraft is the client's request on its way to being one for a summary.
// It holds the same text, so every setting stays unless it does not apply. A
// path is the names of nested fields, joined by dots.
type SummaryDraft struct {
	Like           *Request
	System, Prompt string // System may be empty

	form      SummaryForm
	maxTokens int
	root      rawjson.Value
	limit     string // the path of the output limit
}

// SummaryRequest drafts a request for a summary, to the model that r is for.
func (r *Request) SummaryRequest(system, prompt string, maxTokens int, form SummaryForm) *SummaryDraft {
	if form.NoSystem {
		system, prompt = "", system+ParagraphBreak+prompt
	}
	var settings rawjson.Patch
	for _, bulky := range []string{r.Provider.Traits().HistoryKey, "tools"} {
		settings.Delete(r.Root, bulky)
	}
	d := &SummaryDraft{Like: r, System: system, Prompt: prompt, form: form, maxTokens: maxTokens, root: rawjson.Of(settings.Apply(r.Root))}
	d.Drop("tool_choice", "parallel_tool_calls")
	if !form.Stream {
		d.Drop("stream", "stream_options")
	}
	d.Drop(slices.DeleteFunc(slices.Clone(form.Without), d.binding)...)
	d.setText()
	r.Provider.AskForSummary(d)
	return d
}

// setText puts the instructions and the prompt in place of the client's.
func (d *SummaryDraft) setText() {
	p := d.Like.Provider
	var history []string
	switch key := p.SystemKey(rawjson.Value{}); {
	case key != "":
		if d.Drop(key); d.System != "" {
			d.Set(key, p.ComposeSystem(d.System))
		}
	case d.System != "":
		history, _ = p.Compose(Sorted{Role: contextmgr.RoleSystem, Texts: []string{d.System}})
	}
	prompt, _ := p.Compose(Sorted{Role: contextmgr.RoleUser, Texts: []string{d.Prompt}}) // Text never fails.
	d.Set(p.Traits().HistoryKey, rawjson.NewArray(append(history, prompt...)))
}

// Body returns the request as it stands.
func (d *SummaryDraft) Body() []byte { return []byte(d.root.Raw()) }

// Get returns the field at a path.
func (d *SummaryDraft) Get(path string) rawjson.Value {
	v := d.root
	for name := range strings.SplitSeq(path, ".") {
		v = d.Like.Provider.Field(v, name)
	}
	return v
}

// Drop takes fields out, however often and in whichever spelling they stand.
func (d *SummaryDraft) Drop(paths ...string) {
	for _, path := range paths {
		for v := d.Get(path); v.Kind() != rawjson.Missing; v = d.Get(path) {
			var patch rawjson.Patch
			patch.Remove(v)
			d.root = rawjson.Of(patch.Apply(d.root))
		}
	}
}

// Set writes a field at the top or one level down, unless the server refuses it.
func (d *SummaryDraft) Set(path, raw string) {
	if d.Refused(path) {
		return
	}
	var patch rawjson.Patch
	switch outer, inner, nested := strings.Cut(path, "."); {
	case !nested:
		patch.Set(d.root, path, raw)
	case d.Get(outer).Kind() == rawjson.Object:
		patch.Set(d.Get(outer), inner, raw)
	default:
		patch.Set(d.root, outer, rawjson.NewObject(inner, raw))
	}
	d.root = rawjson.Of(patch.Apply(d.root))
}

// SetLimit writes the output limit, with room for the thinking that the client allows.
func (d *SummaryDraft) SetLimit(path string, thinking int) {
	d.limit = path
	d.Set(path, strconv.Itoa(d.maxTokens+max(0, thinking)))
}

// Limit returns the output limit that was written, or zero.
func (d *SummaryDraft) Limit() int { return d.Get(d.limit).Int() }

// Streams reports whether the summary is to come as a stream.
func (d *SummaryDraft) Streams() bool { return d.form.Stream }

// Refused reports whether the server is known to refuse a field.
func (d *SummaryDraft) Refused(path string) bool { return slices.Contains(d.form.Without, path) }

var (
	bindingNames = regexp.MustCompile(`(?i)^(model|user|provider|metadata|labels|stream)$|version|stor(e|age)|retention|privacy|data|zdr|safe|guard|armor|moderat|bill|geo|region|tier`)
	systemWords  = regexp.MustCompile(`system|developer|instruction`)
	streamWords  = regexp.MustCompile(`\bstream`)
	fieldNames   = regexp.MustCompile(`\w+`)
)

// binding reports whether a field of the client's says where the text may go,
// how it is screened or who pays. No summary is better than one without it.
func (d *SummaryDraft) binding(path string) bool {
	return bindingNames.MatchString(path) && d.Like.Field(path).Present()
}

// Amend returns the form to try after the server has refused the draft, if there
// is another. What the error names goes first; after that it can only guess.
func (d *SummaryDraft) Amend(failure string, canStream bool) (SummaryForm, bool) {
	form, message := d.form, strings.ToLower(ErrorMessage(failure))
	canStream = canStream && !form.Stream
	blamed := d.blamed(message + " " + rawjson.Of(failure).Get("error", "param").Str())
	switch {
	case canStream && streamWords.MatchString(message):
		form.Stream = true
	case blamed != "":
		form.Without = append(slices.Clip(form.Without), blamed)
	case !form.NoSystem && (!canStream || systemWords.MatchString(message)):
		form.NoSystem = true
	case canStream:
		form.Stream = true
	default:
		return form, false
	}
	return form, true
}

// blamed returns the path of a field that the message names and that may go. The
// output limit goes last, as it is often named beside the setting at fault.
func (d *SummaryDraft) blamed(message string) string {
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	named := fieldNames.FindAllString(plain(message), -1)
	p, paths := d.Like.Provider, []string{}
	group, _, nested := strings.Cut(d.limit, ".")
	for name, value := range d.root.Members() {
		if nested && value == d.Get(group) {
			for inner := range value.Members() {
				paths = append(paths, group+"."+inner)
			}
		} else if name != p.Traits().HistoryKey && name != p.SystemKey(d.root) && !d.binding(name) {
			paths = append(paths, name)
		}
	}
	paths = append(slices.DeleteFunc(paths, func(path string) bool { return path == d.limit }), d.limit)
	for _, path := range paths {
		if !d.Refused(path) && slices.Contains(named, plain(path[strings.LastIndex(path, ".")+1:])) {
			return path
		}
	}
	return ""
}
