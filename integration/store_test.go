//go:build integration

package integration

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

func TestStoreTestsPassOnMoto(t *testing.T) {
	t.Parallel()
	target, err := url.Parse(startMoto(t).endpoint)
	check(t, err)
	// Calls are counted, or tests that ignored the variable would pass on minidyn unnoticed.
	var calls atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(target)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer counter.Close()

	developer(t, "go", "EKSDRIFT_TEST_DYNAMODB="+counter.URL).run(t, "test", "-count=1", "./internal/aws/table")
	if calls.Load() == 0 {
		t.Error("the store's tests never called moto")
	}
}
