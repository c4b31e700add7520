package storage

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// recorder stands for a blob service without any socket, and notes what each request was authorised with.
type recorder struct{ seen []string }

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.seen = append(r.seen, request.Header.Get("Authorization")+request.URL.Query().Get("sig"))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: request}, nil
}

func TestAzureCredentials(t *testing.T) {
	identities := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"access_token": %q, "expires_on": "4000000000", "token_type": "Bearer"}`, r.Header.Get("X-Identity-Header"))
	}))
	defer identities.Close()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
	t.Setenv("IDENTITY_ENDPOINT", identities.URL)
	t.Setenv("IDENTITY_HEADER", "managed")
	const azure = "https://account.blob.core.windows.net"
	renew := func(context.Context, string) (Credentials, error) { return Credentials{Token: "sig=renewed"}, nil }
	for _, c := range []struct {
		ambient  bool
		endpoint string
		given    Credentials
		want     string
	}{
		{false, azure, Credentials{}, ""},
		{true, azure, Credentials{}, "Bearer managed"},
		{true, "https://other.example", Credentials{}, ""},
		{true, azure, Credentials{Token: "sv=1&sig=a%2Bb"}, "a+b"},
		{false, azure, Credentials{Token: "sig=old", Vendor: "catalog", Expires: 1}, "renewed"},
	} {
		access, err := NewAccess(Policy{AmbientCredentials: c.ambient, Renew: renew})
		if err != nil {
			t.Fatal(err)
		}
		service := new(recorder)
		access.client.Transport = service
		store, err := Open(access.Attach(t.Context()), Location{Kind: Azure, Endpoint: c.endpoint, Bucket: "box", Credentials: c.given})
		if err == nil {
			_, err = store.Stat(t.Context(), "blob")
		}
		if err != nil || len(service.seen) != 1 || service.seen[0] != c.want {
			t.Errorf("want %q, got %q and %v", c.want, service.seen, err)
		}
	}
}
