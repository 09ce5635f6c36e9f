package ekssim

import (
	"cmp"
	"slices"
	"time"

	"eksdrift/internal/sim/gateway"
)

// update is an asynchronous change to a cluster.
type update struct {
	ID        string        `json:"id"`
	Status    string        `json:"status"`
	Type      string        `json:"type"`
	Params    []updateParam `json:"params"`
	CreatedAt float64       `json:"createdAt"`
	Errors    []updateError `json:"errors"`

	// takes defaults to UpdateDuration.
	takes  time.Duration
	doomed bool
	// mode and set say what the update changes, if it is simulated at all.
	mode string
	set  func(*Plane)
	// adding and removing name the provider that the update is about.
	adding   Provider
	removing string
}

type updateParam struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type updateError struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

// SetUpdateTime makes every later creation, update and deletion of a cluster take this long. Zero restores the usual times.
func (s *Service) SetUpdateTime(d time.Duration) {
	s.lock()
	defer s.mu.Unlock()
	s.updateTime = d
}

// FailNextUpdate makes the next update that the cluster takes end as Failed, with nothing changed.
func (c *Cluster) FailNextUpdate() {
	c.service.lock()
	defer c.service.mu.Unlock()
	c.failNext = true
}

// Updating reports whether an update is under way, whatever the cluster's status says.
func (c *Cluster) Updating() bool {
	c.service.lock()
	defer c.service.mu.Unlock()
	return c.running != nil
}

// startUpdate starts the update that plan returns, once for each client token and only on a cluster that is idle.
func (r request) startUpdate(token string, plan func() (*update, error)) (gateway.Response, error) {
	return r.once("", token, func() (gateway.Response, error) {
		s, c := r.service, r.cluster
		switch {
		case c.running != nil:
			return gateway.Response{}, inUse("Cannot " + r.Action + " because cluster " + c.Name() + " currently has update " +
				c.running.ID + " in progress")
		case c.spec.Status != Active:
			return gateway.Response{}, inUse("Cannot update the cluster because it is not active.")
		}
		u, err := plan()
		if err != nil {
			return gateway.Response{}, err
		}
		u.ID, u.Status, u.CreatedAt = s.newID(), "InProgress", epoch(r.Time)
		u.Params, u.Errors = append([]updateParam{}, u.Params...), []updateError{}
		u.doomed, c.failNext = c.failNext, false
		c.updates[u.ID], c.running = u, u
		if !r.quirks.ActiveWhileUpdating {
			c.spec.Status = Updating
		}
		write, ends := c.write(r.Call), r.Time.Add(cmp.Or(s.updateTime, u.takes, UpdateDuration))
		if u.set != nil {
			plane := c.spec.Plane
			write.Plane = &PlaneUpdate{Before: plane.clone(), After: plane.clone(), Ends: ends, Fails: u.doomed || r.quirks.UpdatesFail}
			u.set(&write.Plane.After)
		}
		s.writes = append(s.writes, write)
		s.schedule(ends, func(at time.Time) { c.endUpdate(u, at) })
		return gateway.JSON(map[string]*update{"update": u})
	})
}

func (c *Cluster) endUpdate(u *update, at time.Time) {
	quirks := c.service.quirks
	c.running = nil
	if c.spec.Status == Updating {
		c.spec.Status = Active
	}
	if u.doomed || quirks.UpdatesFail {
		u.Status, u.Errors = "Failed", []updateError{{Code: "Unknown", Message: "The simulator was told to fail this update."}}
		return
	}
	u.Status = "Successful"
	if u.set != nil {
		c.former = append(c.former, formerPlane{Plane: c.spec.Plane.clone(), until: at})
		c.former = slices.DeleteFunc(c.former, func(f formerPlane) bool { return at.Sub(f.until) >= quirks.StaleReads })
		u.set(&c.spec.Plane)
	}
	c.spec.AuthenticationMode = cmp.Or(u.mode, c.spec.AuthenticationMode)
	if u.mode == APIAndConfigMap {
		c.makeOwnEntries(at)
	}
}

func describeUpdate(r request) (gateway.Response, error) {
	id := r.Params.Get("updateId")
	if u := r.cluster.updates[id]; u != nil {
		return gateway.JSON(map[string]*update{"update": u})
	}
	return gateway.Response{}, notFound("No update found for ID: %s", id)
}
