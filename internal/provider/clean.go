package provider

import (
	"github.com/winnow/winnow/internal/provider/rawjson"
)

// Filter takes markup out of a text that arrives in chunks. Flush ends the text.
type Filter interface {
	Write(chunk string) string
	Flush() string
}

// Cleaner takes out of the replies to a request what the client must not see.
type Cleaner struct {
	Request *Request

	// Sent is the body that went in place of the Request's, if one did.
	Sent []byte

	// NewFilter is nil if the model was asked for no markup. Text is then left alone.
	NewFilter func() Filter

	// OwnTool names the tool that Winnow has offered, if any.
	OwnTool string

	// Deferred are the tools whose calls are hidden with its own.
	Deferred Deferred
}

// Clean returns a whole reply without its markup, and with its citations in the
// client's terms. All other bytes are kept.
func (c Cleaner) Clean(body string) string {
	if c.NewFilter == nil && c.Sent == nil {
		return body
	}
	return patched(body, func(patch *rawjson.Patch, root rawjson.Value) { c.Request.Provider.CleanReply(c, patch, root) })
}

// StripText reports whether the string held nothing but markup.
func (c Cleaner) StripText(patch *rawjson.Patch, text rawjson.Value) (emptied bool) {
	filter := c.NewRun()
	SetText(patch, text, filter.Write(text.Str())+filter.Flush())
	return filter.Emptied()
}

// Strip returns a whole text as the client gets it.
func (c Cleaner) Strip(text string) string {
	run := c.NewRun()
	return run.Write(text) + run.Flush()
}

// StripBlocks removes the blocks of a type that held nothing but markup, and
// reports whether that left none.
func (c Cleaner) StripBlocks(patch *rawjson.Patch, blocks rawjson.Value, textType string) (emptied bool) {
	removed := 0
	for _, block := range blocks.Elements() {
		if block.Get("type").Str() == textType && c.StripText(patch, block.Get("text")) {
			patch.Remove(block)
			removed++
		}
	}
	return removed > 0 && removed == blocks.Len()
}

func SetText(patch *rawjson.Patch, v rawjson.Value, text string) {
	if v.Str() != text {
		patch.Replace(v, rawjson.Quote(text))
	}
}

// TextRun follows one run of text through a [Filter].
type TextRun struct {
	filter  Filter
	written bool // some of the input was not blank
	Visible bool // and some of the output
}

// NewRun starts a run of text.
func (c Cleaner) NewRun() TextRun {
	if c.NewFilter == nil {
		return TextRun{}
	}
	return TextRun{filter: c.NewFilter()}
}

func (t *TextRun) Write(chunk string) string {
	t.written = t.written || !Blank(chunk)
	if t.filter != nil {
		chunk = t.filter.Write(chunk)
	}
	t.Visible = t.Visible || !Blank(chunk)
	return chunk
}

func (t *TextRun) Flush() (rest string) {
	if t.filter != nil {
		rest = t.filter.Flush()
	}
	t.Visible = t.Visible || !Blank(rest)
	return rest
}

func (t *TextRun) Emptied() bool { return t.written && !t.Visible }
