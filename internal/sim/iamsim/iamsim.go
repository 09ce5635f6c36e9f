// Package iamsim stands in for IAM's roles and users, in any number of accounts.
package iamsim

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"eksdrift/internal/model/clock"
	"eksdrift/internal/sim/gateway"
)

// Principal is a role or a user.
type Principal struct {
	ARN string
	// ID is the unique id, which a principal recreated under the same name does not share.
	ID      string
	Created time.Time
}

// Service is the stand-in.
type Service struct {
	clock clock.Clock

	mu         sync.Mutex
	principals map[name]Principal
	created    int
}

// name is what IAM keeps unique: neither the path nor case tells two principals apart.
type name struct{ account, kind, folded string }

func nameOf(arn string) name {
	kind, _, _ := strings.Cut(gateway.ARNField(arn, 5), "/")
	return name{account: gateway.ARNField(arn, 4), kind: kind, folded: strings.ToLower(gateway.LastSegment(arn))}
}

// New returns an IAM with no principals.
func New(c clock.Clock) *Service { return &Service{clock: c, principals: map[name]Principal{}} }

// Create makes a principal now. One that had its name is replaced, as if deleted and recreated.
func (s *Service) Create(arn string) Principal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.create(arn, s.clock.Now())
}

// Ensure returns the principal with arn's name, first making one that has existed for 90 days if there is none.
func (s *Service) Ensure(arn string) Principal {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p, ok := s.principals[nameOf(arn)]; ok {
		return p
	}
	return s.create(arn, s.clock.Now().AddDate(0, 0, -90))
}

func (s *Service) create(arn string, at time.Time) Principal {
	s.created++
	key, prefix := nameOf(arn), "AIDA"
	if key.kind == "role" {
		prefix = "AROA"
	}
	id := strings.ReplaceAll(gateway.UUID(arn+strconv.Itoa(s.created)), "-", "")
	s.principals[key] = Principal{ARN: arn, ID: prefix + strings.ToUpper(id[:17]), Created: at}
	return s.principals[key]
}

// Put makes principals with the given ids and creation times.
func (s *Service) Put(principals ...Principal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range principals {
		s.principals[nameOf(p.ARN)] = p
	}
}

// Delete removes a principal.
func (s *Service) Delete(arn string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.principals, nameOf(arn))
}

// Lookup finds the principal with arn's account and name. Its own ARN may differ in path or case.
func (s *Service) Lookup(arn string) (Principal, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, ok := s.principals[nameOf(arn)]
	return p, ok
}

// UserID is the caller's id as STS and CloudTrail show it. A caller need not exist in IAM.
func (s *Service) UserID(caller gateway.Caller) string {
	p, ok := s.Lookup(caller.ARN)
	if !ok {
		p.ID = "AROASANDBOXUNKNOWNID0"
	}
	if caller.IsRole() {
		return p.ID + ":" + caller.Session
	}
	return p.ID
}

type member struct {
	Path       string
	RoleName   string `xml:",omitempty"`
	RoleID     string `xml:"RoleId,omitempty"`
	UserName   string `xml:",omitempty"`
	UserID     string `xml:"UserId,omitempty"`
	Arn        string
	CreateDate string
}

type members struct {
	Members []member `xml:"member"`
}

type result struct {
	Role, User   *member
	Roles, Users *members
	IsTruncated  *bool
	Marker       string `xml:",omitempty"`
}

func (p Principal) member() member {
	kind, short := nameOf(p.ARN).kind, gateway.LastSegment(p.ARN)
	m := member{
		Path:       strings.TrimSuffix(strings.TrimPrefix(gateway.ARNField(p.ARN, 5), kind), short),
		Arn:        p.ARN,
		CreateDate: p.Created.UTC().Format(time.RFC3339),
	}
	if kind == "role" {
		m.RoleName, m.RoleID = short, p.ID
	} else {
		m.UserName, m.UserID = short, p.ID
	}
	return m
}

// Serve implements gateway.Service.
func (s *Service) Serve(c *gateway.Call) (gateway.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out result
	var err error
	switch c.Action {
	case "GetRole":
		out.Role, err = s.get(c, "role", c.Params.Get("RoleName"))
	case "CreateRole":
		out.Role, err = s.createRole(c)
	case "DeleteRole":
		err = s.deleteRole(c)
	case "GetUser":
		out.User, err = s.get(c, "user", c.Params.Get("UserName"))
	case "ListRoles":
		out.Roles, out.Marker, err = s.list(c, "role")
		out.IsTruncated = new(out.Marker != "")
	case "ListUsers":
		out.Users, out.Marker, err = s.list(c, "user")
		out.IsTruncated = new(out.Marker != "")
	default:
		err = gateway.Unsupported(c)
	}
	if err != nil {
		return gateway.Response{}, err
	}
	return gateway.XML(c, out)
}

func (s *Service) get(c *gateway.Call, kind, short string) (*member, error) {
	if short == "" || strings.ContainsAny(short, "/: ") {
		return nil, gateway.BadRequest("ValidationError", "The specified value for %sName is invalid.", kind)
	}
	p, ok := s.principals[name{account: c.Caller.Account(), kind: kind, folded: strings.ToLower(short)}]
	if !ok {
		return nil, gateway.NotFound("NoSuchEntity", "The %s with name %s cannot be found.", kind, short)
	}
	return new(p.member()), nil
}

func (s *Service) list(c *gateway.Call, kind string) (*members, string, error) {
	size := 100
	if c.Params.Has("MaxItems") {
		var err error
		size, err = strconv.Atoi(c.Params.Get("MaxItems"))
		if err != nil || size < 1 || size > 1000 {
			return nil, "", gateway.BadRequest("ValidationError", "MaxItems must be from 1 to 1000.")
		}
	}
	account, prefix := c.Caller.Account(), kind+c.Params.Get("PathPrefix")
	var arns []string
	for key, p := range s.principals {
		if key.account == account && strings.HasPrefix(gateway.ARNField(p.ARN, 5), prefix) {
			arns = append(arns, p.ARN)
		}
	}
	slices.Sort(arns)
	page, marker, ok := gateway.Page(arns, strings.Compare, c.Params.Get("Marker"), size)
	if !ok {
		return nil, "", gateway.BadRequest("ValidationError", "Invalid Marker.")
	}
	var found members
	for _, arn := range page {
		found.Members = append(found.Members, s.principals[nameOf(arn)].member())
	}
	return &found, marker, nil
}
