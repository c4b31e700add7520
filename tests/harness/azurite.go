package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
)

// The only account that Azurite has.
const (
	AzureAccount = "floe"
	AzureKey     = "ZmxvZXNlY3JldA=="
)

// Azurite is Microsoft's emulator of Blob Storage. It has a container named lake.
type Azurite struct {
	// URL ends with the account.
	URL, ConnectionString string
	Client                *azblob.Client
}

// StartAzurite installs it if need be, and runs it until the test ends.
func StartAzurite(t testing.TB) *Azurite {
	port := fmt.Sprint(FreePorts(t, 1)[0])
	server := exec.Command(filepath.Join(NPM(t, "azurite", "azurite@3.35.0"), "node_modules", ".bin", "azurite-blob"),
		"--blobHost", "127.0.0.1", "--blobPort", port, "--disableTelemetry", "--skipApiVersionCheck", "--inMemoryPersistence", "--silent")
	server.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+AzureAccount+":"+AzureKey)
	Background(t, server)
	a := &Azurite{URL: "http://127.0.0.1:" + port + "/" + AzureAccount}
	a.ConnectionString = fmt.Sprintf("DefaultEndpointsProtocol=http;AccountName=%s;AccountKey=%s;BlobEndpoint=%s;", AzureAccount, AzureKey, a.URL)
	var err error
	a.Client, err = azblob.NewClientFromConnectionString(a.ConnectionString, nil)
	Check(t, err)
	Eventually(t, "Azurite", func() bool {
		_, err := a.Client.CreateContainer(t.Context(), "lake", nil)
		return err == nil
	})
	return a
}

// Put stores files under a folder of the container.
func (a *Azurite) Put(t testing.TB, folder string, files map[string][]byte) {
	for name, content := range files {
		_, err := a.Client.UploadBuffer(t.Context(), "lake", folder+"/"+name, content, nil)
		Check(t, err)
	}
}
