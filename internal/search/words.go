package search

// Terms returns the terms that a text is searched by, in order.
func Terms(text string) (found []string) {
	terms(text, func(term string, _ int) { found = append(found, term) })
	return found
}
