package contextmgr

import (
	"path"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
	"github.com/winnow/winnow/internal/view/recall"
	records "github.com/winnow/winnow/internal/view/record"
)

// fileTexts returns what has been read and written of the files, newest first. The edits
// that worked are made in the texts before them, which spares the model that puzzle.
func (p planner) fileTexts(files []string) (texts []source) {
	for _, e := range p.entries {
		calls := p.callsAnsweredBy(e)
		for _, result := range e.msg.Parts {
			call := calls[result.CallID]
			if result.Kind != PartToolResult || call.in == nil {
				continue
			}
			switch s := p.source(e, result, call); {
			case s.ofRecall:
			case !s.isAbout(files...):
				texts = append(texts, s.sections(files)...)
			case !p.recordOptions().WritesFiles(call.Name, call.Text):
				texts = append(texts, s.unnumbered())
			case !result.Failed && !gist.Failed(result.Text):
				texts = p.afterWriting(texts, call, files)
			}
			texts = texts[max(0, len(texts)-mostFileTexts):]
		}
	}
	slices.Reverse(texts)
	return texts
}

// sections returns what the output of a diff or a search shows of each file.
func (s source) sections(files []string) (found []source) {
	for _, file := range files {
		if !strings.Contains(s.text, path.Base(file)) {
			continue
		}
		if text := recall.Section(s.text, func(named string) bool { return records.SameFile(named, file) }); text != "" {
			found = append(found, source{entry: s.entry, text: text, answered: s.answered, files: []string{file}})
		}
	}
	return found
}

func (s source) unnumbered() source {
	if text, first := recall.Unnumbered(s.text, strings.HasPrefix(s.answered[0], "`")); first > 0 {
		s.text, s.note = text, markup.Unnumbered(first)
	}
	return s
}

func (p planner) afterWriting(texts []source, call toolCall, files []string) []source {
	id, whole := int(call.in.msg.ID), p.source(call.in, call.Part, toolCall{})
	changes := p.recordOptions().Changes(call.Name, call.Text)
	if changes == nil {
		for i := range texts {
			if texts[i].isAbout(whole.files...) {
				texts[i].missed = id
			}
		}
		return append(texts, whole)
	}
	for _, change := range changes {
		written := source{entry: call.in, text: change.New, files: []string{change.File}, note: markup.Wrote(change.File)}
		if !written.isAbout(files...) {
			continue
		}
		if change.Whole {
			texts = slices.DeleteFunc(texts, func(s source) bool { return len(s.files) == 1 && s.files[0] == change.File })
		}
		shown := false
		for i := range texts {
			shown = texts[i].isAbout(change.File) && texts[i].apply(change, id) || shown
		}
		if !shown {
			texts = append(texts, written)
		}
	}
	return texts
}

func (s *source) apply(change records.Change, message int) (applied bool) {
	if s.text, applied = change.Apply(s.text); applied {
		s.applied = slices.Compact(append(s.applied, message))
	} else {
		s.missed = message
	}
	return applied
}
