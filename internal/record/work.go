package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/contextmgr/message"
	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// deed is the latest attempt at a call, or at changing or reading one file. That it has not
// failed by its form does not mean that it worked: tools refuse in any words.
type deed struct {
	*call
	name   string // its call's label, or the file
	times  int
	answer int
	failed bool
	output string

	// These are taken from the output once they are wanted.
	said  string
	named []string
}

// mostDeeds is more than a record has room for.
const mostDeeds = 400

var search = regexp.MustCompile("^`(?:cd \\S+ && )?(?:rg|grep|ag|diff|which) ")

// note takes in the result of a call, and reports whether it failed.
func (x *Index) note(c *call, result message.Part, id int) (failed bool) {
	// A search that finds nothing exits with 1.
	failed = (result.Failed || gist.Failed(result.Text)) && (c.purpose != looks || !search.MatchString(c.label))
	if c.purpose == plans && !failed {
		x.plan.update(c, result.Text)
		x.deeds = slices.DeleteFunc(x.deeds, func(d *deed) bool { return d.key == c.key })
		return false
	}
	if c.purpose == writes && !failed {
		x.lastChange = id
	}
	if c.purpose == runs {
		// What a command printed is stale once it has run again.
		x.facts = slices.DeleteFunc(x.facts, func(f *fact) bool { return f.call == c.key })
	}
	names := c.files
	if names == nil || failed && c.purpose != writes {
		names = []string{c.label}
	}
	for _, name := range names {
		x.keep(&deed{call: c, name: name, times: 1, answer: id, failed: failed, output: result.Text})
	}
	return failed
}

// keep puts a deed in place of the one that it repeats. If there are too many, an old one
// goes that changed nothing, or else the oldest.
func (x *Index) keep(d *deed) {
	i := slices.IndexFunc(x.deeds, d.repeats)
	if i >= 0 {
		d.times += x.deeds[i].times
	} else if len(x.deeds) == 2*mostDeeds {
		i = max(0, slices.IndexFunc(x.deeds[:mostDeeds], func(old *deed) bool { return old.purpose <= runs }))
	}
	if i >= 0 {
		x.deeds = slices.Delete(x.deeds, i, i+1)
	}
	x.deeds = append(x.deeds, d)
}

// repeats goes by a change's arguments too, since labels are short and calls that differ may share one.
func (d *deed) repeats(old *deed) bool {
	sameFile := len(d.files) == 1 && len(old.files) == 1 && d.files[0] == old.files[0]
	return d.purpose == old.purpose && (sameFile || d.name == old.name && (d.purpose < acts || d.key == old.key))
}

func (d *deed) changes() bool { return d.purpose == writes || d.purpose == acts }

func (d *deed) line(lastChange int) string {
	name, where, outcome := d.name, markup.Name(d.answer), ""
	if d.purpose == runs && d.answer < lastChange {
		where += ", files edited since"
	}
	if d.purpose == writes {
		name = plain(d.tool) + " on " + name
	}
	if d.changes() && d.times > 1 {
		where = fmt.Sprintf("%d calls, last %s", d.times, where)
	}
	if d.failed && d.purpose == runs {
		outcome = " FAILED"
	}
	if d.said == "" {
		d.said = d.quote()
	}
	return fmt.Sprintf("- %s (%s)%s: %s", name, where, outcome, d.said)
}

// A line of the record quotes tellingBytes of a result. An answer to a change gets fewer,
// from its start and its end, as there may be many.
const tellingBytes, answerStart, answerEnd = 200, 100, 40

func (d *deed) quote() string {
	switch words := strings.TrimSpace(gist.Unwrap(d.output)); {
	case d.failed && len(words) < 5*tellingBytes && strings.Count(words, "\n") < 2:
		return bothEnds(words, tellingBytes/2, tellingBytes)
	case d.purpose != runs && !d.failed:
		// A long path, or lines of the file, would crowd out what is said of it.
		words = strings.ReplaceAll(words, d.name, longFolder.ReplaceAllString(d.name, "…$1"))
		if d.purpose == writes {
			words = listing.ReplaceAllString(words, ".")
		}
		return bothEnds(words, answerStart, answerEnd)
	}
	return `"` + strings.Join(gist.Lines(d.output, tellingBytes), " | ") + `"`
}

var (
	longFolder = regexp.MustCompile(`^[^"]+(/[^/]+/[^/]+)$`)
	// listing is numbered lines, with the sentence that leads to them from an earlier one.
	listing = regexp.MustCompile(`\. [^.\n]*:(?:\n+ *\d+[→\t].*)+`)
)

// bothEnds quotes an answer on one line. A refusal may end with what the user wants instead.
func bothEnds(answer string, start, end int) string {
	words := clip.OneLine(strings.ReplaceAll(strings.TrimSpace(answer), "\n", " | "))
	if len(words) > start+end {
		words = clip.Head(words, start) + "…" + clip.Tail(words, end)
	}
	return `"` + words + `"`
}
