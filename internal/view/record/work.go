package record

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/view/clip"
	"github.com/winnow/winnow/internal/view/gist"
	"github.com/winnow/winnow/internal/view/markup"
)

// work is what the agent's calls have come to.
type work struct {
	plan  plan
	deeds map[string]*deed
}

// deed is one file that was changed, or one call that may have been repeated.
type deed struct {
	purpose purpose
	name    string

	// first is the message with the first call that succeeded, and last the latest.
	first, last, times int

	// The latest attempt: who made it, how it went and what it said.
	tool   string
	answer int
	failed bool
	said   string // its telling lines, once they have been wanted
	output string
}

var search = regexp.MustCompile("^`(?:cd \\S+ && )?(?:rg|grep|ag|diff|which) ")

// mostDeeds is more than a record has room for.
const mostDeeds = 400

// note takes in the result of a call.
func (w *work) note(c *call, result Text, message int) {
	changes := c.purpose == writes || c.purpose == acts || c.purpose == plans
	failed := result.Failed || gist.Failed(result.Body) || changes && gist.Refused(result.Body, c.strings()...)
	names := []string{c.label}
	switch {
	case c.purpose == plans && !failed:
		w.plan.update(c, result.Body)
		return
	case c.purpose == writes:
		names = c.files
	case c.purpose == looks:
		// A search that finds nothing exits with 1.
		if failed = failed && !search.MatchString(c.label); !failed && len(c.files) == 1 {
			names = []string{shortPath(c.files[0])}
		}
	}
	for _, name := range names {
		// Labels are short, so calls that differ may share one.
		key := name
		if c.purpose == looks {
			key = "\n" + cmp.Or(strings.Join(c.files, " "), c.label)
		}
		if c.purpose == acts {
			key = c.tool + c.args.Raw()
		}
		d := w.deeds[key]
		if d == nil {
			d = &deed{purpose: c.purpose}
			w.deeds[key] = d
		}
		d.name, d.tool, d.answer, d.failed, d.output, d.said = name, c.tool, message, failed, result.Body, ""
		if !failed {
			d.first, d.last, d.times = cmp.Or(d.first, c.message), c.message, d.times+1
		}
	}
	if len(w.deeds) > 2*mostDeeds {
		oldest := w.newest(func(*deed) bool { return true })[mostDeeds].answer
		maps.DeleteFunc(w.deeds, func(_ string, d *deed) bool {
			return d.answer <= oldest && (d.purpose != writes || len(w.deeds) > mostDeeds*3/2)
		})
	}
}

// newest returns the deeds that are wanted, the latest first.
func (w *work) newest(wanted func(*deed) bool) []*deed {
	deeds := slices.DeleteFunc(slices.Collect(maps.Values(w.deeds)), func(d *deed) bool { return !wanted(d) })
	slices.SortFunc(deeds, func(a, b *deed) int {
		return cmp.Or(b.answer-a.answer, strings.Compare(a.name, b.name), b.first-a.first)
	})
	return deeds
}

// tellingBytes is how much of a result a line of the record quotes.
const tellingBytes = 200

func (d *deed) changeLine() string {
	if d.times == 1 {
		return fmt.Sprintf("- %s (%s)", d.name, markup.Name(d.last))
	}
	return fmt.Sprintf("- %s (%d times, last %s)", d.name, d.times, markup.Name(d.last))
}

func (d *deed) lookLine() string { return fmt.Sprintf("- %s (%s)", d.name, markup.Name(d.answer)) }

func (d *deed) resultLine() string {
	name, outcome := d.name, ""
	if d.purpose == writes {
		name = plain(d.tool) + " on " + name
	}
	if d.failed && d.purpose == runs {
		outcome = " FAILED"
	}
	if d.said == "" {
		d.said = `"` + strings.Join(gist.Lines(d.output, tellingBytes), " | ") + `"`
		// A short refusal may end with what the user wants instead.
		if words := strings.TrimSpace(gist.Unwrap(d.output)); d.failed && len(words) < 5*tellingBytes && strings.Count(words, "\n") < 2 {
			d.said = `"` + bothEnds(strings.Join(strings.Fields(strings.ReplaceAll(words, "\n", " | ")), " ")) + `"`
		}
	}
	return fmt.Sprintf("- %s (%s)%s: %s", name, markup.Name(d.answer), outcome, d.said)
}

// LastChange returns the latest message that changed a file, or zero.
func (w *work) LastChange(file string) (last int) {
	for _, d := range w.deeds {
		if d.purpose == writes && (d.name == file || SameFile(d.name, file) && strings.HasPrefix(d.name, "/") != strings.HasPrefix(file, "/")) {
			last = max(last, d.last)
		}
	}
	return last
}

func bothEnds(words string) string {
	head := clip.Head(words, tellingBytes/2)
	if skipped := clip.Head(words, max(0, len(words)-tellingBytes)); len(skipped) > len(head) {
		return head + " … " + words[len(skipped):]
	}
	return words
}
