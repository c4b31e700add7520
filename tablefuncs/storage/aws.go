package storage

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"floegate/exec/fault"
)

const defaultRegion = "us-east-1"

// awsProvider returns the source of credentials, or nil for unsigned requests, and the region to try first. The SDK's
// own search, which may ask the machine's metadata service, runs only where the policy allows it.
func (a *Access) awsProvider(ctx context.Context, c Credentials, region string) (provider aws.CredentialsProvider, _ string, err error) {
	base := aws.Config{HTTPClient: withoutRedirects(a.client)}
	switch {
	case c.Anonymous:
	case c.Key != "":
		keys := a.newLease(c)
		base.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			now, err := keys.credentials(ctx)
			return aws.Credentials{AccessKeyID: now.Key, SecretAccessKey: now.Secret, SessionToken: now.Token}, err
		})
	case a.AmbientCredentials:
		if base, err = config.LoadDefaultConfig(ctx, config.WithDefaultRegion(cmp.Or(region, defaultRegion))); err != nil {
			return nil, "", fault.S3Error.Errorf("cannot load this node's AWS configuration: %w", err)
		}
	}
	base.Region = cmp.Or(region, base.Region, defaultRegion)
	if c.Role == "" {
		return base.Credentials, base.Region, nil
	}
	if base.Credentials == nil {
		return nil, "", fault.BadArguments.Errorf("a role can be assumed only with keys, or with the node's own credentials")
	}
	assumed := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(base), c.Role, func(o *stscreds.AssumeRoleOptions) {
		if o.RoleSessionName = c.RoleSession; c.ExternalID != "" {
			o.ExternalID = &c.ExternalID
		}
	})
	return aws.NewCredentialsCache(assumed), base.Region, nil
}

// AWSCredentials returns the keys with which to sign a request to a service other than S3.
func AWSCredentials(ctx context.Context, c Credentials, region string) (aws.Credentials, error) {
	store, err := Open(ctx, Location{Kind: S3, Region: region, Credentials: c}) // which keeps and renews them
	if err != nil {
		return aws.Credentials{}, err
	}
	provider := store.(*s3Store).client.Load().Options().Credentials
	if provider == nil {
		return aws.Credentials{}, fault.BadArguments.Errorf("AWS keys are needed, since this node may not use its own")
	}
	return provider.Retrieve(ctx)
}
