package contextmgr

import (
	"path"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/recall"
	records "github.com/winnow/winnow/internal/view/record"
)

// fileHistory follows some files through the calls. The edits that worked are made in the
// texts before them, which spares the model that puzzle.
type fileHistory struct {
	answerer
	files []string
	texts []source

	// endings counts the absolute paths that end in each way.
	endings map[string]int

	// numbering is, for each tool, how many more files it showed with line numbers than
	// without. Seen has the tools and files that have been counted.
	numbering map[string]int
	seen      map[[2]string]bool
}

// fileTexts returns what has been read and written of the files, newest first.
func (a answerer) fileTexts(files []string) []source {
	h := fileHistory{answerer: a, files: files, endings: map[string]int{}, numbering: map[string]int{}, seen: map[[2]string]bool{}}
	var results []source
	var calls []placedPart
	for _, e := range a.entries {
		for i := range e.msg.Parts {
			if result := &e.msg.Parts[i]; result.Kind == PartToolResult && a.partners[result].Part != nil {
				results, calls = append(results, a.source(placedPart{result, e})), append(calls, a.partners[result])
				h.learn(results[len(results)-1])
			}
		}
	}
	for i, s := range results {
		h.follow(calls[i], s)
	}
	slices.Reverse(h.texts)
	return h.texts
}

// learn takes in what a result tells of the tree and of its tool.
func (h *fileHistory) learn(s source) {
	for _, file := range s.files {
		if file = records.CleanPath(file); records.IsAbsolute(file) && h.endings[file] == 0 {
			for more := true; more; _, file, more = strings.Cut(file, "/") {
				h.endings[file]++
			}
		}
	}
	if len(s.files) != 1 || s.failed || strings.Count(s.text, "\n") < 3 {
		return
	}
	const sample = 2000
	if reading := [2]string{s.answered.Name, s.files[0]}; !h.seen[reading] {
		_, first := recall.Unnumbered(clip.Head(s.text, sample), true)
		h.seen[reading] = true
		h.numbering[s.answered.Name] += 2*min(first, 1) - 1
	}
}

// sameFile reports whether two paths can only be of one file.
func (h *fileHistory) sameFile(a, b string) bool {
	if a, b = records.CleanPath(a), records.CleanPath(b); records.IsAbsolute(b) {
		a, b = b, a
	}
	return a == b || records.IsAbsolute(a) && strings.HasSuffix(a, "/"+b) && h.endings[b] == 1
}

func (h *fileHistory) follow(call placedPart, result source) {
	options, id := h.recordOptions(), int(call.in.msg.ID)
	switch {
	case result.ofRecall:
	case !result.isAbout(h.files...):
		for _, file := range h.files {
			if options.MayChange(call.Name, call.Text, file) {
				h.doubt(id, file)
			}
			h.addSection(result, file)
		}
	case !options.WritesFiles(call.Name, call.Text):
		h.addReading(result)
	case result.Blank: // how it went has been erased
		h.doubt(id, result.files...)
	case !result.failed:
		changes := options.Changes(call.Name, call.Text)
		for _, change := range changes {
			h.change(change, call.in)
		}
		if changes == nil {
			for _, file := range result.files {
				h.change(records.Change{File: file}, call.in)
			}
			h.add(h.source(call))
		}
	}
}

func (h *fileHistory) add(s source) {
	if s.text != "" {
		h.texts = append(h.texts[max(0, len(h.texts)+1-mostFileTexts):], s)
	}
}

// addSection adds what the output of a diff or a search shows of a file.
func (h *fileHistory) addSection(s source, file string) {
	if strings.Contains(s.text, path.Base(file)) {
		s.text, s.files = recall.Section(s.text, func(named string) bool { return mayBeSameFile(named, file) }), []string{file}
		h.add(s)
	}
}

func (h *fileHistory) addReading(s source) {
	s.editable = len(s.files) == 1 && !s.failed && !strings.Contains(s.text, "\n@@ ")
	// One file that seems numbered may be a table.
	s.text, s.firstLine = recall.Unnumbered(s.text, h.numbering[s.answered.Name] > 1)
	h.add(s)
}

func (h *fileHistory) doubt(message int, files ...string) {
	for i := range h.texts {
		if h.texts[i].isAbout(files...) {
			h.texts[i].doubted = message
		}
	}
}

func (h *fileHistory) change(change records.Change, by *entry) {
	written := source{entry: by, text: change.New, files: []string{change.File}, written: change.File, editable: true}
	if !written.isAbout(h.files...) {
		return
	}
	isChanged := func(file string) bool { return h.sameFile(file, change.File) }
	if change.Whole {
		h.texts = slices.DeleteFunc(h.texts, func(s source) bool { return len(s.files) == 1 && isChanged(s.files[0]) })
	}
	id, shown := int(by.msg.ID), false
	for i := range h.texts {
		if s := &h.texts[i]; slices.ContainsFunc(s.files, isChanged) {
			shown = s.apply(change, id, h.allowance) || shown
		} else if s.isAbout(change.File) {
			s.doubted = id
		}
	}
	if !shown {
		h.add(written)
	}
}

// apply stops before the list of edits in the label would crowd the text out of an answer.
func (s *source) apply(change records.Change, message, allowance int) (applied bool) {
	const tokensPerEdit = 16
	if s.editable && len(s.applied) <= allowance/tokensPerEdit {
		s.text, applied = change.Apply(s.text)
	}
	if applied {
		s.applied = slices.Compact(append(s.applied, message))
	} else {
		s.missed = message
	}
	return applied
}
