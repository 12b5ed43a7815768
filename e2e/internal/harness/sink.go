package harness

import (
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // the Collector's exporter compresses by default

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/rig"
)

// Sink is a trace back end: OTLP over gRPC, and over HTTP as protobuf or JSON.
// It accepts and discards metrics and logs sent over HTTP.
type Sink struct {
	// GRPC and HTTP are its host:port addresses.
	GRPC, HTTP string

	t       testing.TB
	consume func(ptrace.Traces)
	mu      sync.Mutex
	batches []ptrace.Traces
	count   int
}

// StartSink starts a sink that keeps everything it is sent.
func StartSink(t testing.TB) *Sink { return StartSinkFunc(t, nil) }

// StartSinkFunc starts a sink that hands each request to consume, one at a
// time, and keeps only the count: for more spans than fit in memory.
func StartSinkFunc(t testing.TB, consume func(ptrace.Traces)) *Sink {
	t.Helper()
	s := &Sink{t: t, consume: consume}

	web := httptest.NewServer(http.HandlerFunc(s.serveHTTP))
	t.Cleanup(web.Close)
	s.HTTP = web.Listener.Addr().String()

	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.GRPC = l.Addr().String()
	rpc := grpc.NewServer(grpc.MaxRecvMsgSize(1 << 30))
	ptraceotlp.RegisterGRPCServer(rpc, &traceService{sink: s})
	go func() { _ = rpc.Serve(l) }() // returns when stopped
	t.Cleanup(rpc.Stop)
	return s
}

// OTLPEnv returns the standard variables that send an SDK's telemetry here.
func (s *Sink) OTLPEnv() []string { return rig.OTLPEnv(s.HTTP) }

// Count returns how many spans have arrived.
func (s *Sink) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Batches returns the requests that have arrived, in order.
func (s *Sink) Batches() []ptrace.Traces {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.batches)
}

// Spans waits until at least n spans have arrived, and returns all that were kept.
func (s *Sink) Spans(n int) []Span {
	s.t.Helper()
	Eventually(s.t, "the sink had all its spans", func() bool { return s.Count() >= n })
	var spans []Span
	for _, td := range s.Batches() {
		spans = append(spans, rig.Flatten(td)...)
	}
	return spans
}

func (s *Sink) add(td ptrace.Traces) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count += td.SpanCount()
	if s.consume != nil {
		s.consume(td)
		return
	}
	kept := ptrace.NewTraces()
	td.CopyTo(kept)
	s.batches = append(s.batches, kept)
}

func (s *Sink) serveHTTP(w http.ResponseWriter, r *http.Request) {
	isJSON := strings.HasPrefix(r.Header.Get("Content-Type"), "application/json")
	if r.URL.Path == "/v1/traces" {
		td, err := decodeTraces(r, isJSON)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.add(td)
	}
	w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
	if isJSON {
		_, _ = io.WriteString(w, "{}")
	}
}

func decodeTraces(r *http.Request, isJSON bool) (td ptrace.Traces, err error) {
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return td, err
		}
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return td, err
	}
	if isJSON {
		return new(ptrace.JSONUnmarshaler).UnmarshalTraces(data)
	}
	return new(ptrace.ProtoUnmarshaler).UnmarshalTraces(data)
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer
	sink *Sink
}

func (g *traceService) Export(_ context.Context, req ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	g.sink.add(req.Traces())
	return ptraceotlp.NewExportResponse(), nil
}
