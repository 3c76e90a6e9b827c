package contextmgr

import (
	"slices"
	"strings"
	"unicode"
)

// keepWithin holds as many of the steps, best first, as the allowance takes. It
// ranks them from rank on and returns the next rank.
func (d *draft) keepWithin(steps []*step, allowance, rank int) int {
	places := portion(d.in.cfg.MaxMessages, tuning.capKept)
	for _, s := range steps {
		cost := d.stepCost(s)
		if e := s.entries[0]; e.recalled() != "" {
			cost -= d.in.counter.entry(e) - e.size
		}
		if cost > allowance || d.in.cfg.MaxMessages > 0 && len(s.entries) > places {
			continue
		}
		allowance, places = allowance-cost, places-len(s.entries)
		s.hold, s.rank = kept, rank
		rank++
	}
	return rank
}

// byWorth returns the user's steps that are worth keeping word for word: the
// first request, then short messages that sound like rules, then other short ones.
func (d *draft) byWorth(steps []*step) []*step {
	var first, rules, others, trivial []*step
	for _, s := range steps {
		e := lastWhere(s.entries, (*entry).spoken)
		switch words := userText(e.msg); {
		case e.msg.ID == d.firstRequest:
			first = append(first, s)
		case len(words) > tuning.shortBytes:
		case soundsLikeRule(words):
			rules = append(rules, s)
		case len(words) <= tuning.trivialBytes || e.msg.answersCall():
			trivial = append(trivial, s)
		default:
			others = append(others, s)
		}
	}
	return slices.Concat(first, fromBothEnds(rules), fromBothEnds(others), trivial)
}

// fromBothEnds takes two of the oldest for each of the newest: ground rules
// come early, but a full allowance must not shut out a late one.
func fromBothEnds(steps []*step) []*step {
	ordered := make([]*step, 0, len(steps))
	for len(steps) > 0 {
		if len(ordered)%3 == 2 {
			ordered, steps = append(ordered, steps[len(steps)-1]), steps[:len(steps)-1]
		} else {
			ordered, steps = append(ordered, steps[0]), steps[1:]
		}
	}
	return ordered
}

func userText(m Message) string {
	var text string
	for _, p := range m.Parts {
		if p.Kind == PartText {
			text += p.Text
			if len(text) > tuning.shortBytes {
				break
			}
		}
	}
	return text
}

func soundsLikeRule(text string) bool {
	text = strings.ToLower(strings.ReplaceAll(text, "’", "'"))
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }) {
		switch word {
		case "never", "always", "must", "mustn't", "don't", "avoid", "rule", "forbidden",
			"nie", "niemals", "immer", "jamais", "toujours", "nunca", "siempre", "sempre", "никогда", "всегда":
			return true
		}
	}
	return slices.ContainsFunc(
		[]string{"do not ", "from now on", "only use", "use only", "不要", "必须", "禁止", "必ず", "絶対", "절대", "항상"},
		func(phrase string) bool { return strings.Contains(text, phrase) })
}

// oldest returns the oldest free steps whose hiding would free the tokens and
// the messages asked for. It spares the recent ones unless the view cannot fit
// with them.
func (d *draft) oldest(steps []*step, tokens, messages int) []*step {
	var chosen []*step
	size, count, recent := d.size, d.count, d.firstRecent(steps)
	for i, s := range steps {
		if s.hold != free {
			continue
		}
		forced := size > d.hardLessLedger() || d.in.cfg.MaxMessages > 0 && count >= d.in.cfg.MaxMessages
		if d.size-size >= tokens && d.count-count >= messages || i >= recent && d.count-count >= messages && !forced {
			break
		}
		chosen, size, count = append(chosen, s), size-d.stepCost(s), count-len(s.entries)
	}
	return chosen
}

// firstRecent returns the index of the oldest step that counts as recent.
func (d *draft) firstRecent(steps []*step) int {
	allowance := d.share(tuning.recent)
	for i := len(steps) - 2; i >= 0; i-- {
		allowance -= d.stepCost(steps[i])
		if allowance < 0 {
			return i + 1
		}
	}
	return 0
}
