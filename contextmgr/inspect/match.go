package inspect

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/winnow/winnow/contextmgr"
	searching "github.com/winnow/winnow/internal/search"
	"github.com/winnow/winnow/internal/view/markup"
)

const excerptBytes = 280

var (
	// In a script without spaces, each letter counts as a word.
	wordPattern = regexp.MustCompile(`(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\pN\pM_])+|\pL`)

	cutWord = regexp.MustCompile(`^…\w{1,20}\b|\b\w{1,20}…$`)

	// clauseEnd ends a line, a clause or a field of JSON.
	clauseEnd = regexp.MustCompile(`[\n;。，]|[.,!?]\s|,"`)
)

// span is a piece of an excerpt. The page gets pieces, and never markup.
type span struct {
	Text   string `json:"text"`
	Marked bool   `json:"marked,omitempty"`
}

// match is the part of a hidden message that a search found. Its fact is the
// clause that holds the most of the query.
type match struct {
	Excerpt []span `json:"excerpt"`

	// Sent says how much of the fact one message of the view holds, by its words:
	// "all", "part" or "none".
	Sent        string        `json:"sent"`
	SentIn      contextmgr.ID `json:"sent_in"`
	SentExcerpt []span        `json:"sent_excerpt,omitempty"`
	Missing     []string      `json:"missing,omitempty"`
}

// sentText is a message of the view, as it is compared.
type sentText struct {
	id    contextmgr.ID
	text  string
	holds func(word string) bool
}

func sentTexts(view contextmgr.View) []sentText {
	texts := make([]sentText, len(view.Messages))
	for i, m := range view.Messages {
		text := markup.Instructions.Cut(textOf(m))
		lower := strings.ToLower(text)
		words := sync.OnceValue(func() []string { return slices.Sorted(slices.Values(wordPattern.FindAllString(lower, -1))) })
		texts[i] = sentText{m.ID, text, func(word string) (whole bool) {
			if word = strings.ToLower(word); strings.Contains(lower, word) {
				_, whole = slices.BinarySearch(words(), word)
			}
			return whole
		}}
	}
	return texts
}

func newMatch(m contextmgr.Message, query string, view []sentText) *match {
	excerpt := excerptOf(textOf(m), query, excerptBytes)
	marked := matchingWords(excerpt, query)
	found := &match{Excerpt: markWords(excerpt, marked), Sent: "none"}

	var clause string
	var asked []string
	for _, c := range clauseEnd.Split(excerpt, -1) {
		if words := slices.DeleteFunc(distinctWords(c), func(word string) bool { return !slices.Contains(marked, word) }); len(words) > len(asked) {
			clause, asked = c, words
		}
	}
	// Searching a text for itself leaves out the words that say nothing.
	fact := matchingWords(clause, clause)
	var best sentText
	most := 0
	for _, sent := range view {
		if n := count(fact, sent.holds); n > most && slices.ContainsFunc(asked, sent.holds) {
			best, most = sent, n
		}
	}
	if most == 0 {
		return found
	}
	found.Sent, found.SentIn = "all", best.id
	found.SentExcerpt = markWords(excerptOf(best.text, clause, excerptBytes/2), fact)
	if found.Missing = slices.DeleteFunc(fact, best.holds); len(found.Missing) > 0 {
		found.Sent = "part"
	}
	return found
}

// excerptOf leaves out the stump of a word, which would count as part of a fact.
func excerptOf(text, query string, size int) string {
	return cutWord.ReplaceAllString(searching.Excerpt(text, query, size), "…")
}

// matchingWords asks the archive's own search which words of text match, so that
// what is marked is what was found.
func matchingWords(text, query string) []string {
	words, index := distinctWords(text), searching.NewIndex()
	for _, word := range words {
		index.Add(word)
	}
	hits := map[string]bool{}
	for _, hit := range index.Search(query) {
		hits[words[hit.Document]] = hit.Own > 0
	}
	return slices.DeleteFunc(words, func(word string) bool {
		// The index knows such letters only in pairs.
		letter := len(word) > 2 && utf8.RuneCountInString(word) == 1
		return !hits[word] && (!letter || !strings.Contains(query, word))
	})
}

func distinctWords(text string) (words []string) {
	for _, word := range wordPattern.FindAllString(text, -1) {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func markWords(text string, words []string) []span {
	return mark(text, slices.DeleteFunc(wordPattern.FindAllStringIndex(text, -1), func(at []int) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, text[at[0]:at[1]]) })
	}))
}

func mark(text string, places [][]int) []span {
	spans, from := []span{}, 0
	for _, at := range places {
		spans, from = append(spans, span{Text: text[from:at[0]]}, span{text[at[0]:at[1]], true}), at[1]
	}
	return slices.DeleteFunc(append(spans, span{Text: text[from:]}), func(s span) bool { return s.Text == "" })
}

// textOf returns what a search looks at.
func textOf(m contextmgr.Message) string {
	var texts []string
	for _, p := range m.Parts {
		switch p.Kind {
		case contextmgr.PartText, contextmgr.PartToolResult:
			texts = append(texts, markup.TrimTags(p.Text))
		case contextmgr.PartToolCall:
			texts = append(texts, p.Name+" "+p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// repeat is a message that holds words of another, and would keep them if that were erased.
type repeat struct {
	ID      contextmgr.ID `json:"id"`
	Role    string        `json:"role"`
	Excerpt []span        `json:"excerpt"`
}

// readRepeats ranks by the rarity of the words in common, so a secret comes before a greeting.
func readRepeats(r request, conv *contextmgr.Conversation) (any, error) {
	chosen, err := messageIn(conv, contextmgr.ID(r.id))
	if err != nil {
		return nil, err
	}
	goes, index, words := inner(conv).ErasedWith(chosen.ID), searching.NewIndex(), ""
	var others []contextmgr.Message
	conv.Find(func(m contextmgr.Message) bool {
		if slices.Contains(goes, m.ID) {
			words += textOf(m) + "\n"
		} else {
			others = append(others, m)
			index.Add(textOf(m))
		}
		return false
	})
	hits := slices.DeleteFunc(index.Search(words), func(hit searching.Hit) bool { return hit.Own == 0 })
	return paginate(r, hits, func(hit searching.Hit) repeat {
		m := others[hit.Document]
		excerpt := excerptOf(textOf(m), words, excerptBytes/2)
		return repeat{ID: m.ID, Role: string(m.Role), Excerpt: markWords(excerpt, matchingWords(excerpt, words))}
	}), nil
}
