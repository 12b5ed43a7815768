package telemetry_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	metrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	goleak.VerifyTestMain(m)
}

// export is one request to a collector.
type export struct {
	// path is the HTTP path, or for gRPC "traces" or "metrics".
	path   string
	header http.Header
	// body is protobuf, in which strings stand as they are.
	body string
}

// collector takes OTLP on loopback.
type collector struct {
	httpURL, grpcURL string
	mu               sync.Mutex
	exports          []export
}

// newCollector also clears the global providers.
func newCollector(t *testing.T) *collector {
	otel.SetTracerProvider(tracenoop.NewTracerProvider())
	otel.SetMeterProvider(metricnoop.NewMeterProvider())
	c := &collector{}
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		c.add(export{r.URL.Path, r.Header, string(body)})
	}))
	t.Cleanup(web.Close)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	rpc := grpc.NewServer()
	traces.RegisterTraceServiceServer(rpc, traceService{collector: c})
	metrics.RegisterMetricsServiceServer(rpc, metricService{collector: c})
	go func() { _ = rpc.Serve(listener) }()
	t.Cleanup(rpc.Stop)

	c.httpURL, c.grpcURL = web.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) add(e export) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exports = append(c.exports, e)
}

func (c *collector) addRPC(ctx context.Context, path string, request proto.Message) error {
	header := http.Header{}
	incoming, _ := metadata.FromIncomingContext(ctx)
	for name, values := range incoming {
		header[http.CanonicalHeaderKey(name)] = values
	}
	body, err := proto.Marshal(request)
	c.add(export{path, header, string(body)})
	return err
}

// received returns the last export to each path.
func (c *collector) received() map[string]export {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := map[string]export{}
	for _, e := range c.exports {
		last[e.path] = e
	}
	return last
}

func (c *collector) paths() (paths []string) {
	for path := range c.received() {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}

type traceService struct {
	traces.UnimplementedTraceServiceServer
	*collector
}

func (s traceService) Export(ctx context.Context, req *traces.ExportTraceServiceRequest) (*traces.ExportTraceServiceResponse, error) {
	return &traces.ExportTraceServiceResponse{}, s.addRPC(ctx, "traces", req)
}

type metricService struct {
	metrics.UnimplementedMetricsServiceServer
	*collector
}

func (s metricService) Export(ctx context.Context, req *metrics.ExportMetricsServiceRequest) (*metrics.ExportMetricsServiceResponse, error) {
	return &metrics.ExportMetricsServiceResponse{}, s.addRPC(ctx, "metrics", req)
}
