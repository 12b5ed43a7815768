//go:build kafka

// Package kafka_test runs the configurations of deploy/kafka against a real broker.
package kafka_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/harness"
	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/traffic"
)

const (
	total      = 50_000
	perRequest = 100
	// commitInterval is the receiver's default.
	commitInterval = time.Second
)

type cluster struct {
	t        *testing.T
	broker   string
	producer *harness.Collector
	ledger   traffic.Ledger
	sent     int
}

func (c *cluster) start(config string, env ...string) *harness.Collector {
	return harness.StartCollector(c.t, harness.Config{
		Binary: harness.Bin(c.t, "otelcol-mcpsafety-kafka"),
		Base:   harness.Path(c.t, "deploy", "kafka", config),
		Env:    append(env, "KAFKA_BROKER="+c.broker),
	})
}

// send retries as an SDK does: the topic is made on first use.
func (c *cluster) send(count, size int) {
	td := traffic.Spans(c.sent, count, size)
	harness.Eventually(c.t, "the producer took the spans", func() bool { return traffic.Send(c.t.Context(), c.producer.HTTP, td) == nil })
	c.sent += count
}

func (c *cluster) sendUntil(what string, ready func() bool) {
	harness.Eventually(c.t, what, func() bool {
		c.send(10, 1024)
		return ready()
	})
}

func TestEverySpanOutlivesAKilledConsumer(t *testing.T) {
	c := &cluster{t: t, broker: startBroker(t)}
	c.producer = c.start("producer.yaml")
	c.send(1, 3<<20) // past Kafka's default message size

	// Once stalled, the victim's back end neither answers nor keeps what it is
	// sent. Those spans arrive only if Kafka gives them to the survivor.
	var stalled, holding atomic.Bool
	killed := make(chan struct{})
	release := sync.OnceFunc(func() { close(killed) })
	defer release()
	victimSink := harness.StartSinkFunc(t, func(td ptrace.Traces) {
		if stalled.Load() {
			holding.Store(true)
			<-killed
			return
		}
		c.ledger.Add(td)
	})
	survivorSink := harness.StartSinkFunc(t, c.ledger.Add)
	victim := c.start("consumer.yaml", "TRACES_ENDPOINT=http://"+victimSink.HTTP)
	c.sendUntil("the first consumer had spans", func() bool { return victimSink.Count() > 0 })
	c.start("consumer.yaml", "TRACES_ENDPOINT=http://"+survivorSink.HTTP)
	c.sendUntil("the second consumer had its share", func() bool { return survivorSink.Count() > 0 })

	for c.sent < total/2 {
		c.send(perRequest, 1024)
	}
	stalled.Store(true)
	c.sendUntil("the victim held unfinished spans", holding.Load)
	time.Sleep(3 * commitInterval) // for it to commit them, if it were going to
	victim.Kill()
	killedAt := time.Now()
	release()
	for c.sent < total {
		c.send(min(perRequest, total-c.sent), 1024)
	}

	harness.Eventually(t, "every span had arrived", func() bool { return c.ledger.Counts().Distinct == c.sent })
	counts := c.ledger.Counts()
	require.Equal(t, traffic.Tally{traffic.Checked: c.sent}, c.ledger.Tally(0, c.sent))
	assert.Equal(t, c.sent/100, counts.Flagged)
	t.Logf("%d spans, %d of them twice; the last came %s after the kill", c.sent, counts.Repeats, time.Since(killedAt).Round(time.Second))
}
