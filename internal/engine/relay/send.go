package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"eksdrift/internal/format/pagerduty"
)

const (
	requestTimeout = 10 * time.Second
	answerLimit    = 4 << 10
)

// errRefused marks an answer that waiting does not change.
var errRefused = errors.New("PagerDuty refused the event")

// waits returns the pauses between tries. Together they outlast the minute over which PagerDuty counts a key's events.
func waits() []time.Duration {
	return []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 30 * time.Second}
}

// send delivers an event, and tries again after throttling, a server error or no answer.
func (r *Relay) send(ctx context.Context, key string, event pagerduty.Event) error {
	body, err := event.Body(key)
	if err != nil {
		return err
	}
	for pauses := waits(); ; pauses = pauses[1:] {
		err := r.post(ctx, key, body)
		if err == nil || errors.Is(err, errRefused) {
			return err
		}
		if len(pauses) == 0 || r.Clock.Sleep(ctx, pauses[0]) != nil {
			return fmt.Errorf("%w; if this lasts, check PagerDuty's status and what else uses the routing key", err)
		}
	}
}

func (r *Relay) post(ctx context.Context, key string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Timeout: requestTimeout,
		// A redirect would take the routing key to another address.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, answerLimit)) // The status decides, and the text only explains.
	status := response.StatusCode
	answer := fmt.Sprintf("%s answered %d %.300q", r.URL, status, strings.ReplaceAll(string(text), key, "[routing key]"))
	switch {
	case status == http.StatusAccepted:
		return nil
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return errors.New(answer)
	}
	return fmt.Errorf("%w: %s; check the routing key in the secret, and the stack's ServiceRegion", errRefused, answer)
}
