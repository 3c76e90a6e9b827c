package provider

import (
	"fmt"

	"github.com/winnow/winnow/internal/provider/rawjson"
)

// inherited are the fields that say where a request runs, on whose behalf and
// whether it is kept. A summary holds the same text, so it obeys them too.
var inherited = []string{"model", "anthropic_version", "inference_geo", "provider", "user", "safety_identifier"}

// SummaryBody returns a request for a summary, to the model that r is for.
func (r *Request) SummaryBody(system, prompt string, maxTokens int) []byte {
	body := []byte("{")
	for _, name := range inherited {
		if value := r.Field(name).Raw(); value != "" {
			body = fmt.Appendf(body, "%q:%s,", name, value)
		}
	}
	return fmt.Appendf(body, "%s}", r.Provider.SummaryFields(r, rawjson.Quote(system), rawjson.Quote(prompt), maxTokens))
}
