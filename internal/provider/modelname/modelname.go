// Package modelname reads the names that providers and gateways give to models.
package modelname

import (
	"regexp"
	"strconv"
	"strings"
)

// Family is a line of models that share a tokenizer's habits.
type Family int

// The families. GPT includes the o series.
const (
	Unknown Family = iota
	GPT
	Claude
	Gemini
)

// Name is a model's name without the gateway's decoration.
type Name struct {
	// Snapshot keeps the date, as in "gpt-4o-2024-08-06", and Base drops it.
	Snapshot, Base string

	Family Family

	// Prefixed says that a gateway, a vendor or a path stood before it.
	Prefixed bool

	// Version is 405 for 4.5. It is zero when the name has none, as in "o3".
	Version int
}

// maxLength is far above any real name, a cloud resource's path included.
const maxLength = 512

var (
	vendorPrefix = regexp.MustCompile(`^([a-z-]+\.)?(anthropic|openai|google)\.`)
	routeSuffix  = regexp.MustCompile(`-v\d+$`)
	dateSuffix   = regexp.MustCompile(`-(latest$|preview$|(latest-|preview-)?(\d{4}-\d\d-\d\d|\d{8}|\d\d-\d{4}|\d\d-\d\d|\d{4}|00\d)$)`)
	version      = regexp.MustCompile(`^[a-z-]+-(\d\d?)(?:[.-](\d\d?))?(?:$|-|o)`)
	openAIName   = regexp.MustCompile(`^((chat)?gpt-(\d|oss|audio|realtime)|o\d($|-))`)
)

// Parse reads a name such as "openai/gpt-4o-2024-08-06", "ft:gpt-4.1:org::id",
// "us.anthropic.claude-opus-4-5-20251101-v1:0" or "models/gemini-2.5-pro".
func Parse(name string) Name {
	if len(name) > maxLength {
		return Name{}
	}
	name = strings.ToLower(strings.TrimSpace(name))
	whole := name
	name = strings.TrimPrefix(name[strings.LastIndexByte(name, '/')+1:], "ft:")
	name = vendorPrefix.ReplaceAllLiteralString(name, "")
	prefixed := len(name) < len(whole)
	name = routeSuffix.ReplaceAllLiteralString(name[:strings.IndexAny(name+":", ":@[")], "")

	var family Family
	switch {
	case strings.HasPrefix(name, "claude-"):
		family, name = Claude, strings.ReplaceAll(name, ".", "-")
	case strings.HasPrefix(name, "gemini-"):
		family = Gemini
	case openAIName.MatchString(name):
		family, name = GPT, strings.Replace(name, "gpt-35", "gpt-3.5", 1) // Azure's spelling
	}
	n := Name{Snapshot: name, Base: dateSuffix.ReplaceAllLiteralString(name, ""), Family: family, Prefixed: prefixed}
	if family != Unknown && !n.Has("oss") {
		n.Version = versionIn(n.Base)
	}
	return n
}

// Has reports whether a word, such as "mini" or "opus", is part of the name.
func (n Name) Has(word string) bool { return strings.Contains("-"+n.Base+"-", "-"+word+"-") }

// Before reports whether the model is known to be older than the version.
func (n Name) Before(version int) bool { return 0 < n.Version && n.Version < version }

// OSeries reports whether the model is one of OpenAI's o1, o3 and so on.
func (n Name) OSeries() bool { return n.Family == GPT && strings.HasPrefix(n.Base, "o") }

// VersionOf returns the version that follows a word such as "opus", or zero. It
// serves for a gateway's alias too, which has no Family.
func (n Name) VersionOf(word string) int {
	_, rest, _ := strings.Cut(n.Base, word+"-")
	return versionIn(word + "-" + rest)
}

// Reasons reports whether the model is known to spend output tokens on reasoning
// without being asked to.
func (n Name) Reasons() bool {
	return n.OSeries() || n.Version >= 500 || n.Family == Gemini && n.Version >= 205
}

// BindsReasoning reports whether the model refuses reasoning that was written before
// an edit, through whichever API it is reached.
func (n Name) BindsReasoning() bool {
	return max(n.VersionOf("fable"), n.VersionOf("mythos")) >= 501 || max(n.VersionOf("opus"), n.VersionOf("sonnet"), n.VersionOf("haiku")) >= 505
}

func versionIn(name string) int {
	match := version.FindStringSubmatch(name)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2]) // Absent means 0.
	return 100*major + minor
}
