package link

import "context"

// Share is given the view's copies of a history's message: its Native, and the text,
// after any tag, of the part with this Source. They equal the history's own. Whoever
// keeps them in place of those can later compare them with the view for nothing,
// since Go does not read strings that are the same memory.
type Share func(message int, native string, source int, text string)

type shareKey struct{}

// Sharing returns a context with which FitHistory calls share, if its Link is Parsed.
func Sharing(ctx context.Context, share Share) context.Context {
	return context.WithValue(ctx, shareKey{}, share)
}

// ShareOf returns the Share of ctx, or nil.
func ShareOf(ctx context.Context) Share {
	share, _ := ctx.Value(shareKey{}).(Share)
	return share
}
