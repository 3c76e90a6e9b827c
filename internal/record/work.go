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

	// lastChange is the latest answer to a call that writes a file.
	lastChange int
}

// deed is one file that was to be changed, or one call that may have been repeated.
type deed struct {
	purpose purpose
	name    string

	// file says that name is a file's, and search that it looked through files.
	file, search bool

	times int

	// The latest attempt: who made it, how it went and what it said. That it has not
	// failed by its form does not mean that it worked: tools refuse in any words.
	tool   string
	answer int
	failed bool
	said   string // its telling lines, once they have been wanted
	output string
	named  []string // the files in its output, likewise
}

var search = regexp.MustCompile("^`(?:cd \\S+ && )?(?:rg|grep|ag|diff|which) ")

// mostDeeds is more than a record has room for.
const mostDeeds = 400

// note takes in the result of a call.
func (w *work) note(c *call, result Text, message int) {
	failed := result.Failed || gist.Failed(result.Body)
	names := []string{c.label}
	switch {
	case c.purpose == plans && !failed:
		w.plan.update(c, result.Body)
		delete(w.deeds, c.label)
		return
	case c.purpose == writes:
		if names = c.files; !failed {
			w.lastChange = message
		}
	case c.purpose == looks:
		// A search that finds nothing exits with 1.
		if failed = failed && !search.MatchString(c.label); !failed && c.files != nil {
			names = c.files
		}
	}
	for _, name := range names {
		// Labels are short, so calls that differ may share one.
		key := name
		if c.purpose == looks {
			key = "\n" + name
		}
		if c.purpose == looks && len(c.files) == 1 {
			key = "\n" + c.files[0]
		}
		if c.purpose == acts {
			key = c.tool + c.args.Raw()
		}
		d := w.deeds[key]
		if d == nil {
			d = &deed{purpose: c.purpose, file: c.files != nil, search: c.search}
			w.deeds[key] = d
		}
		d.name, d.tool, d.answer, d.failed, d.output = name, c.tool, message, failed, result.Body
		d.said, d.named = "", nil
		d.times++
	}
	if len(w.deeds) > 2*mostDeeds {
		oldest := w.newest()[mostDeeds].answer
		maps.DeleteFunc(w.deeds, func(_ string, d *deed) bool {
			return d.answer <= oldest && (d.purpose != writes || len(w.deeds) > mostDeeds*3/2)
		})
	}
}

// newest returns the deeds, the latest first.
func (w *work) newest() []*deed {
	return slices.SortedFunc(maps.Values(w.deeds), func(a, b *deed) int {
		return cmp.Or(b.answer-a.answer, strings.Compare(b.name, a.name), strings.Compare(a.output, b.output), b.times-a.times)
	})
}

// A line of the record quotes tellingBytes of a result. An answer to a change gets fewer,
// from its start and its end, as there may be many.
const tellingBytes, answerStart, answerEnd = 200, 100, 40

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

func (d *deed) quote() string {
	switch words := strings.TrimSpace(gist.Unwrap(d.output)); {
	case d.failed && len(words) < 5*tellingBytes && strings.Count(words, "\n") < 2:
		return bothEnds(words, tellingBytes/2, tellingBytes)
	case d.purpose != runs && !d.failed:
		// A long path would crowd out what is said of it.
		return bothEnds(strings.ReplaceAll(words, d.name, shortPath(d.name)), answerStart, answerEnd)
	}
	return `"` + strings.Join(gist.Lines(d.output, tellingBytes), " | ") + `"`
}

// shortPath keeps a file's name and folder.
func shortPath(file string) string {
	if parts := strings.Split(file, "/"); len(parts) > 2 && !strings.HasPrefix(file, `"`) {
		return "…/" + strings.Join(parts[len(parts)-2:], "/")
	}
	return file
}

// bothEnds quotes an answer on one line. A refusal may end with what the user wants instead.
func bothEnds(answer string, start, end int) string {
	words := strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(answer), "\n", " | ")), " ")
	head := clip.Head(words, start)
	if skipped := clip.Head(words, max(0, len(words)-end)); len(skipped) > len(head) {
		words = head + "…" + words[len(skipped):]
	}
	return `"` + words + `"`
}
