package search

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func indexOf(documents ...string) *Index {
	x := NewIndex()
	for _, d := range documents {
		x.Add(d)
	}
	return x
}

func TestSearchFindsWordsIdentifiersAndUnspacedScripts(t *testing.T) {
	x := indexOf(
		"We painted the fences on Sunday.",
		"func refreshAccessToken() in auth/session_store.go",
		"来週の会議は東京で開かれます",
		"Booking ZFA04Y is confirmed.",
		"데이터베이스를 백업했습니다",
		"我们的数据库密码已经更换",
	)
	for query, want := range map[string]int{
		"who is painting a fence?": 0, "access token": 1, "refreshAccessToken": 1, "session_store.go": 1,
		"会議はどこ": 2, "zfa04y": 3, "데이터베이스": 4, "密码是什么": 5,
	} {
		hits := x.Search(query)
		require.NotEmpty(t, hits, query)
		assert.Equal(t, want, hits[0].Document, query)
	}
	assert.Empty(t, x.Search("what is the"))
}

func TestAnAnswerRanksWithItsQuestion(t *testing.T) {
	hits, _ := indexOf("Morning.", "Hello.", "Nice day.", "Where did you park the van?", "Behind the bakery.", "Fine.", "Bye.").Related("van parked")
	assert.Equal(t, []int{3, 4}, []int{hits[0].Document, hits[1].Document})
	assert.Zero(t, hits[1].Own)
}

func TestTalkOnATopicIsRelatedWithoutItsWords(t *testing.T) {
	talk := slices.Repeat([]string{"Well."}, 24)
	talk[0], talk[1], talk[7], talk[8] = "The van.", "The van.", "The van.", "The van."
	hits, _ := indexOf(talk...).Related("van")
	related := func(document int) bool {
		return slices.ContainsFunc(hits, func(h Hit) bool { return h.Document == document })
	}
	assert.True(t, related(4))
	assert.False(t, related(16))
}

func TestExcerptCentresOnTheMatch(t *testing.T) {
	filler := strings.Repeat("lorem ipsum é ", 200)
	excerpt := Excerpt("port "+filler+"the staging port is 8443 "+filler, "staging port", 100)
	assert.Contains(t, excerpt, "the staging port is 8443")
	assert.LessOrEqual(t, len(excerpt), 100+2*len("…"))
}

func TestQuestionsAreWholeSentences(t *testing.T) {
	assert.Equal(t, " Is v1.2 out?どこですか？", Questions("See a.com/?q=1 first. Is v1.2 out? Good。どこですか？"))
}

func FuzzSearch(f *testing.F) {
	f.Add("parseHTTPHeader_v2 東京 naïve \xff", "header 東", 8)
	f.Add("diff --git a/a.go b/a.go\n  1\ta\n  2\tb\n  3\tc\nb.go:4:d", "a.go", 8)
	f.Fuzz(func(t *testing.T, text, query string, size int) {
		hits, _ := indexOf(text, query).Related(query)
		for _, hit := range hits {
			require.Zero(t, hit.Document)
			require.Positive(t, hit.Score)
		}
		excerpt := Excerpt(text, query, max(1, size))
		require.True(t, utf8.ValidString(excerpt) || !utf8.ValidString(text))
		require.Contains(t, text, strings.Trim(excerpt, "…"))
	})
}
