package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"

	"github.com/winnow/winnow/contextmgr/transport"
)

// newClient moves the signing from the SDK to below the transport, since a body
// cannot change once it is signed. Winnow's own calls are then signed too.
func newClient(cfg aws.Config, budget int) (*bedrockruntime.Client, error) {
	managed, err := transport.New(transport.Config{Budget: budget, Base: signer{cfg}})
	if err != nil {
		return nil, err
	}
	return bedrockruntime.NewFromConfig(cfg, func(o *bedrockruntime.Options) {
		// Not aws.AnonymousCredentials: the SDK would look for a bearer token, and panic.
		o.AuthSchemePreference, o.HTTPClient = []string{"noAuth"}, managed.Client()
	}), nil
}

type signer struct{ aws.Config }

func (s signer) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	var body []byte
	if req = req.Clone(req.Context()); req.Body != nil {
		defer req.Body.Close()
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	keys, err := s.Credentials.Retrieve(req.Context())
	if err != nil {
		return nil, err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(body))
	if err := v4.NewSigner().SignHTTP(req.Context(), keys, req, hash, "bedrock", s.Region, time.Now()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(req)
}
