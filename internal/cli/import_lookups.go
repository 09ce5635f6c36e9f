package cli

import (
	"cmp"
	"context"
	"fmt"

	"eksdrift/internal/app"
	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// importLookups asks AWS for what a file leaves open. Until then it needs no credentials.
type importLookups struct {
	in *invocation
	// region serves if none is configured.
	region access.Region
	// cluster is the target, or the one that was located last.
	cluster access.ClusterARN
	session *app.Session
}

func (l *importLookups) connect(ctx context.Context) (session *app.Session, err error) {
	if l.session == nil {
		l.session, err = l.in.session(ctx, "")
		if err != nil {
			return nil, err
		}
		l.session.Fleet.AWS.Region = cmp.Or(l.session.Fleet.AWS.Region, string(l.region))
	}
	return l.session, nil
}

// Locate finds a cluster that exists, and otherwise takes it to be in the caller's account.
func (l *importLookups) Locate(ctx context.Context, name string, region access.Region) (_ access.ClusterARN, err error) {
	l.cluster, err = l.locate(ctx, name, region)
	return l.cluster, err
}

func (l *importLookups) locate(ctx context.Context, name string, region access.Region) (access.ClusterARN, error) {
	l.region = cmp.Or(l.region, region)
	session, err := l.connect(ctx)
	if err != nil {
		return "", err
	}
	configured := access.Region(session.Fleet.AWS.Region)
	if region == "" || region == configured {
		cluster, err := session.LiveCluster(ctx, name)
		switch {
		case err == nil && cmp.Or(region, cluster.Region()) == cluster.Region():
			return cluster, nil
		case err != nil && !awserr.Is(err, "ResourceNotFoundException") && !awserr.Denied(err):
			return "", err
		}
	}
	region = cmp.Or(region, configured)
	account, err := session.Fleet.Account(ctx)
	if err != nil {
		return "", fmt.Errorf("%w; to do without AWS, pass --cluster %s", err, clusterTemplate(name, region))
	}
	cluster, err := access.NewClusterARN(account, region, name)
	if err == nil {
		l.in.warn("%s was not seen in EKS, and is taken to be %s, in your credentials' account; give --cluster an ARN if it is elsewhere",
			name, cluster)
	}
	return cluster, err
}

// Caller asks STS only if AWS has been reached already, since an import may have to do without credentials.
func (l *importLookups) Caller() access.Principal {
	if l.session == nil {
		return ""
	}
	caller, _ := l.session.Principal() // Not knowing costs a warning its detail, and no more.
	return caller
}

// Spelling asks only the IAM of the principal's account, since any other would say that the role does not exist.
func (l *importLookups) Spelling(ctx context.Context, p access.Principal) (arn access.Principal, exists bool, err error) {
	session, err := l.connect(ctx)
	if err != nil {
		return "", false, err
	}
	account, err := session.Fleet.ReachedAccount(ctx, p.Account())
	if err == nil && account != p.Account() {
		err = fmt.Errorf("the credentials are for account %s; use those of %s, or reach it with --read-role or --table", account, p.Account())
	}
	if err == nil {
		arn, exists, err = session.Fleet.Directory(l.cluster).Spelling(ctx, p)
	}
	if err != nil {
		return "", false, fmt.Errorf("%w; --offline imports ARNs as they are written", err)
	}
	return arn, exists, nil
}

// offlineLocator fails with the flag to pass, since an account is never guessed from a file's principals.
type offlineLocator struct{}

func (offlineLocator) Locate(_ context.Context, name string, region access.Region) (access.ClusterARN, error) {
	return "", fmt.Errorf("the file does not give the ARN of %s, and --offline cannot ask AWS; pass --cluster %s",
		name, clusterTemplate(name, region))
}

func (offlineLocator) Caller() access.Principal { return "" }

func clusterTemplate(name string, region access.Region) string {
	return fmt.Sprintf("arn:%s:eks:%s:ACCOUNT:cluster/%s", region.Partition(), cmp.Or(region, "REGION"), name)
}
