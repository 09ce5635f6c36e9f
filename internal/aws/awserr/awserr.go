// Package awserr classifies the errors of AWS's APIs, by code and status and never by message.
package awserr

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Is reports whether err is an API error with one of the codes.
func Is(err error, codes ...string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode())
}

// Status returns the HTTP status behind an error, or 0 if no answer came.
func Status(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

// Denied reports whether the caller lacks permission, which waiting does not cure.
func Denied(err error) bool {
	return Status(err) == http.StatusForbidden || Is(err, "AccessDenied", "AccessDeniedException")
}

// Transient reports whether a fault may well be gone at the next try: throttling, a server error,
// or no answer at all.
func Transient(err error) bool {
	status := Status(err)
	return status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError ||
		Is(err, "Throttling", "ThrottlingException", "TooManyRequestsException")
}

// Wrap names what was being done, and words an API error as its code and message alone, without
// the SDK's request ids and retry counts. It returns nil if err is nil.
func Wrap(err error, doing string) error {
	if err == nil {
		return nil
	}
	return &wrapped{doing: doing, cause: err}
}

type wrapped struct {
	doing string
	cause error
}

func (w *wrapped) Unwrap() error { return w.cause }

func (w *wrapped) Error() string {
	if api, ok := errors.AsType[smithy.APIError](w.cause); ok {
		return fmt.Sprintf("%s: %s: %s", w.doing, api.ErrorCode(), api.ErrorMessage())
	}
	return fmt.Sprintf("%s: %v", w.doing, w.cause)
}
