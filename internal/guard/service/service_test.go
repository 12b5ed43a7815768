package service

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFromEnv(t *testing.T) {
	t.Setenv("OTEL_SERVICE_NAME", "")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=docs, service.name = my%20wiki")
	assert.Equal(t, "my wiki", FromEnv())
	t.Setenv("OTEL_SERVICE_NAME", "notes")
	assert.Equal(t, "notes", FromEnv())
}
