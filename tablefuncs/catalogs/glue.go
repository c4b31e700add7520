package catalogs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"floegate/exec/fault"
	"floegate/tablefuncs/storage"
)

// glue makes Glue's four read calls with the SDK's signer alone, since its generated client adds 10 MB to the binary.
type glue struct{ Options }

func newGlue(o Options) (Catalog, error) {
	if o.Settings["region"] == "" {
		return nil, fault.BadArguments.Errorf("a Glue catalog needs the setting region")
	}
	o.Endpoint = cmp.Or(o.Endpoint, "https://glue."+o.Settings["region"]+".amazonaws.com")
	return glue{o}, nil
}

type glueRequest struct {
	DatabaseName string `json:",omitempty"`
	Name         string `json:",omitempty"`
	TableName    string `json:",omitempty"`
	NextToken    string `json:",omitempty"`
}

type glueReply struct {
	DatabaseList, TableList []struct{ Name string }
	Table                   *Table
	Partitions              []Partition
	NextToken               string
}

// call passes each page of an operation's reply to take.
func (g glue) call(ctx context.Context, operation string, request glueRequest, take func(glueReply)) error {
	region := g.Settings["region"]
	for {
		body, _ := json.Marshal(request) // which holds only strings
		digest := sha256.Sum256(body)
		page, err := exchange[glueReply](ctx, func() (*http.Request, error) {
			credentials, err := storage.AWSCredentials(ctx, g.credentials(), region)
			if err != nil {
				return nil, err
			}
			post, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Endpoint, bytes.NewReader(body))
			if err != nil {
				return nil, err
			}
			post.Header.Set("Content-Type", "application/x-amz-json-1.1")
			post.Header.Set("X-Amz-Target", "AWSGlue."+operation)
			return post, v4.NewSigner().SignHTTP(ctx, credentials, post, hex.EncodeToString(digest[:]), "glue", region, time.Now())
		})
		if refused, ok := errors.AsType[*refusal](err); ok && strings.Contains(refused.kind, "EntityNotFound") {
			return fmt.Errorf("%s.%s: %w", request.DatabaseName, request.Name, ErrNoTable)
		}
		if err != nil {
			return err
		}
		if take(page); page.NextToken == "" {
			return nil
		}
		request.NextToken = page.NextToken
	}
}

func (g glue) names(ctx context.Context, operation, namespace string) (names []string, err error) {
	err = g.call(ctx, operation, glueRequest{DatabaseName: namespace}, func(page glueReply) {
		for _, entry := range append(page.DatabaseList, page.TableList...) {
			names = append(names, entry.Name)
		}
	})
	return names, err
}

func (g glue) Namespaces(ctx context.Context) ([]string, error) {
	return g.names(ctx, "GetDatabases", "")
}

func (g glue) Tables(ctx context.Context, namespace string) ([]string, error) {
	return g.names(ctx, "GetTables", namespace)
}

func (g glue) Table(ctx context.Context, namespace, name string) (table *Table, err error) {
	err = g.call(ctx, "GetTable", glueRequest{DatabaseName: namespace, Name: name}, func(page glueReply) { table = page.Table })
	if err == nil && table == nil {
		err = failure("Glue's reply has no table")
	}
	return table, err
}

func (g glue) Partitions(ctx context.Context, table *Table) (partitions []Partition, err error) {
	err = g.call(ctx, "GetPartitions", glueRequest{DatabaseName: table.DatabaseName, TableName: table.Name}, func(page glueReply) {
		partitions = append(partitions, page.Partitions...)
	})
	return partitions, err
}
