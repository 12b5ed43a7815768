package kafka_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpsafety/mcpsafetyprocessor/e2e/internal/harness"
)

// The Kafka Collector is built outside CI, so this keeps its manifest from falling behind.
func TestManifestHasTheMainOnesVersions(t *testing.T) {
	version := regexp.MustCompile(`(?m)\bv?\d+\.\d+\.\d+$`)
	versions := func(path ...string) []string {
		text, err := os.ReadFile(harness.Path(t, path...))
		require.NoError(t, err)
		found := version.FindAllString(string(text), -1)
		require.NotEmpty(t, found)
		return found
	}
	assert.Subset(t, versions("builder-config.yaml"), versions("deploy", "kafka", "builder-config.yaml"))
}
