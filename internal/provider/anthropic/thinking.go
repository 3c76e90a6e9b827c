package anthropic

import (
	"net/http"
	"slices"
	"strings"

	"github.com/winnow/winnow/internal/provider"
	"github.com/winnow/winnow/internal/provider/internal/claude"
)

const betaHeader, beta = "Anthropic-Beta", provider.BindingBeta

func (API) AskToDrop(r *provider.Request, body []byte, header http.Header) ([]byte, bool) {
	settings, ok := claude.Dropping(r.Field("thinking"))
	if !ok {
		return nil, false
	}
	if betas := header.Values(betaHeader); !strings.Contains(strings.Join(betas, ","), beta) {
		header.Set(betaHeader, strings.Join(append(slices.Clone(betas), beta), ","))
	}
	return r.WithField(body, "thinking", settings), true
}
