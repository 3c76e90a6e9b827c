package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCredentialsAreWithheld(t *testing.T) {
	made := strings.Repeat("a1B2", 6)
	for text, want := range map[string]string{
		"x\nDB_PASSWORD=letmein\ny":                                 "x\nDB_PASSWORD=[secret]\ny",
		`{"client_secret": "two words", "id": 7}`:                   `{"client_secret": "[secret]", "id": 7}`,
		`{"out":"STRIPE_KEY=abc123def\nPORT=80"}`:                   `{"out":"STRIPE_KEY=[secret]\nPORT=80"}`,
		"my password is Tr0ub4dor, thanks":                          "my password is [secret], thanks",
		"curl -H 'Authorization: Bearer " + made + "'":              "curl -H 'Authorization: Bearer [secret]'",
		"curl -u ada:opensesame example.com":                        "curl -u ada:[secret] example.com",
		"postgres://admin:p@ss@db.example/prod":                     "postgres://admin:[secret]@db.example/prod",
		"GET /v1?key=" + made + "&q=x":                              "GET /v1?key=[secret]&q=x",
		"found ghp_" + made + " in a file":                          "found [secret] in a file",
		"-----BEGIN EC PRIVATE KEY-----\n" + made + "\n-----END EC": "-----BEGIN EC PRIVATE KEY-----[secret]-----END EC",
	} {
		got, found := Redact(text)
		assert.Equal(t, want, got)
		assert.Len(t, found, 1, text)
	}
}

func TestCodeAndIdentifiersAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"token := refreshToken(ctx)", "password = readPassword()", "PASSWORD=$FROM_ENV", `{"key":"QX81LM","max_tokens":4096}`,
		"--- PASS: TestRounding (0.01s)", "https://example.com:8080/a@b", "author: ada_7741", "task-management-for-large-teams",
	} {
		got, _ := Redact(text)
		assert.Equal(t, text, got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("A_KEY=abc123def\npassword: 'x y z' -----BEGIN PRIVATE KEY-----")
	f.Fuzz(func(t *testing.T, text string) {
		got, found := Redact(text)
		assert.Equal(t, len(found) == 0, got == text)
	})
}
