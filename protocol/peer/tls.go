package peer

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"time"
)

const (
	minSecretLength = 16
	// Anyone who connects sees the public key, so each guess at the secret must be dear.
	stretchRounds = 200_000
	derivedName   = "floegate-peer"
)

// TLSFromSecret derives one self-signed certificate from the cluster's secret. Every node presents it and trusts
// nothing else, so both ends prove that they know the secret without sending it.
func TLSFromSecret(secret string) (*tls.Config, error) {
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("a cluster needs a secret of %d characters or more, in FLOEGATE_CLUSTER_SECRET", minSecretLength)
	}
	seed, err := pbkdf2.Key(sha256.New, secret, []byte(derivedName), stretchRounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{derivedName},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	config := MutualTLS(tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, trusted)
	config.ServerName = derivedName
	return config, nil
}

// MutualTLS returns the configuration of a node that presents a certificate and demands a trusted one in return.
func MutualTLS(own tls.Certificate, trusted *x509.CertPool) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{own}, RootCAs: trusted, ClientCAs: trusted,
		ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13,
	}
}
