// Package brief tells, from their form, what part a user's messages play in what an
// agent has been told to do.
package brief

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/winnow/winnow/internal/view/clip"
)

// longestOpening is how many bytes of a text are looked at.
const longestOpening = 200

var (
	element        = regexp.MustCompile(`^<([A-Za-z][\w -]*?)(?: \w+=[^>]*)?>`)
	harnessElement = regexp.MustCompile(`(?i)system|remind|skill|context|environment|instruction|rules|hook|notif|abort|status|state|memory|mode|stdout|^ide_`)
	harnessLine    = regexp.MustCompile(`^(?:\[[^\]\n]*\]$|\[(?i:system|reminder)(?: \w+)?:|\[(?i:system|reminder)\]|(?i:system|reminder):|# \S+ instructions for |Base directory for this skill:|Caveat: )`)
	skill          = regexp.MustCompile(`^(?:<skill\b|<activated_skill\b|Base directory for this skill:)`)
	questionTool   = regexp.MustCompile(`(?i)(?:^|[_.-])(?:clarify|clarification|questions?|ask|ask_?(?:user|human|follow_?up)?_?(?:questions?)?|(?:request|get)_?(?:user|human)_?input)$`)
	assent         = regexp.MustCompile(`^(?i:(?:y|ye[sap]h?|yup|no|nope|ok|okay|sure|fine|correct|right|agreed|confirm(?:ed)?|go ahead|do it|please do|proceed|` +
		`sounds good|both|neither|the (?:first|second|third|last|former|latter)|ja|nein|oui|non|s[ií]|да|нет)(?:\PL|$)|\w[.)]|是|好|不|はい|いいえ|.*\boption \w\b)`)
)

func opening(text string) string { return clip.Head(strings.TrimSpace(text), longestOpening) }

// IsOwn reports whether the user wrote any of the text.
func IsOwn(text string) bool { return Own(text) != "" || strings.TrimSpace(text) == "" }

// Own returns what the user wrote. A harness writes in the user's role too, alone or
// ahead of the user: reminders, the state of the machine, rules and skills.
func Own(text string) string {
	for {
		name := element.FindStringSubmatch(opening(text))
		if name == nil || !harnessElement.MatchString(name[1]) {
			break
		}
		_, after, closed := strings.Cut(text, "</"+name[1]+">")
		if !closed {
			break
		}
		text = strings.TrimSpace(after)
	}
	if harnessLine.MatchString(opening(text)) {
		return ""
	}
	return text
}

// IsSkill reports whether a message in the user's role holds a skill.
func IsSkill(text string) bool { return skill.MatchString(opening(text)) }

// LoadsSkill reports whether a call's result is a skill.
func LoadsSkill(tool, arguments string) bool {
	tool = strings.ToLower(tool)
	return strings.HasSuffix(tool, "skill") || tool == "skill_view" || len(arguments) < 2*longestOpening && strings.Contains(arguments, "SKILL.md")
}

// IsAnswer reports whether the text means little without the reply before it, which
// is empty if unknown.
func IsAnswer(text, reply string) bool {
	const fewWords, shortReply = 24, 80
	text = opening(text)
	asked := strings.ContainsAny(reply[len(clip.Head(reply, max(0, len(reply)-longestOpening))):], "?？")
	return text != "" && (len(text) <= fewWords && asked || strings.HasPrefix(text, "1. ") && strings.Contains(reply, "?")) || len(text) <= shortReply && assent.MatchString(text) && !SoundsLikeRule(text)
}

// SoundsLikeRule reports whether the text says what must or must not be done.
func SoundsLikeRule(text string) bool {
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

// AsksUser reports whether a tool puts a question to the user, whose answer is its result.
func AsksUser(tool string) bool { return questionTool.MatchString(tool) }
