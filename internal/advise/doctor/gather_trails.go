package doctor

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"

	"eksdrift/internal/aws/awserr"
	"eksdrift/internal/model/access"
)

// trails reads the trails that cover the region. Shadows are how another region's multi-region
// trail, or the organisation's, shows here; they answer only to their ARN.
func (g Gatherer) trails(ctx context.Context) Fact[[]Trail] {
	client := cloudtrail.NewFromConfig(g.AWS)
	out, err := client.DescribeTrails(ctx, &cloudtrail.DescribeTrailsInput{IncludeShadowTrails: new(true)})
	if err != nil {
		return factOf[[]Trail](nil, awserr.Wrap(err, "list the trails"))
	}
	var trails []Trail
	for _, found := range out.TrailList {
		trail := Trail{
			ARN: aws.ToString(found.TrailARN), Home: access.Region(aws.ToString(found.HomeRegion)),
			Organisation: aws.ToBool(found.IsOrganizationTrail),
		}
		if trail.Home != g.Target.Region && !aws.ToBool(found.IsMultiRegionTrail) {
			continue
		}
		status, err := client.GetTrailStatus(ctx, &cloudtrail.GetTrailStatusInput{Name: &trail.ARN})
		trail.Logging = factOf(err == nil && aws.ToBool(status.IsLogging), awserr.Wrap(err, "read the status of "+trail.ARN))
		selectors, err := client.GetEventSelectors(ctx, &cloudtrail.GetEventSelectorsInput{TrailName: &trail.ARN})
		trail.Selectors = factOf(selectorsOf(selectors), awserr.Wrap(err, "read the event selectors of "+trail.ARN))
		trails = append(trails, trail)
	}
	return Fact[[]Trail]{Value: trails}
}

// selectorsOf words basic selectors as the advanced ones that they amount to.
func selectorsOf(out *cloudtrail.GetEventSelectorsOutput) []Selector {
	if out == nil {
		return nil
	}
	var selectors []Selector
	for _, basic := range out.EventSelectors {
		if basic.IncludeManagementEvents != nil && !*basic.IncludeManagementEvents {
			continue
		}
		selector := Selector{{Field: fieldSource, NotEquals: basic.ExcludeManagementEventSources}}
		if basic.ReadWriteType == types.ReadWriteTypeReadOnly {
			selector = append(selector, Condition{Field: fieldReadOnly, Equals: []string{"true"}})
		}
		selectors = append(selectors, selector)
	}
	for _, advanced := range out.AdvancedEventSelectors {
		var selector Selector
		for _, s := range advanced.FieldSelectors {
			selector = append(selector, Condition{
				Field: aws.ToString(s.Field), Equals: s.Equals, StartsWith: s.StartsWith, EndsWith: s.EndsWith,
				NotEquals: s.NotEquals, NotStartsWith: s.NotStartsWith, NotEndsWith: s.NotEndsWith,
			})
		}
		selectors = append(selectors, selector)
	}
	return selectors
}
