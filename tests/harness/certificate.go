package harness

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

// Certificate returns a file with a certificate for 127.0.0.1 and its key, and a pool that trusts it.
func Certificate(t testing.TB) (file string, trusted *x509.CertPool) {
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	Check(t, err)
	file, trusted = filepath.Join(t.TempDir(), "both.pem"), x509.NewCertPool()
	WriteFile(t, file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...))
	trusted.AddCert(issuer.Certificate())
	return file, trusted
}
