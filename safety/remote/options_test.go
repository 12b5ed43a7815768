package remote

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpsafety/mcpsafetyprocessor/safety"
)

func TestValidateNamesTheKey(t *testing.T) {
	assert.NoError(t, Options{}.Validate())
	assert.NoError(t, Options{RateLimit: 0.5, RateBurst: 3, Select: Selector{Surfaces: []safety.Surface{"Result"}}}.Validate())
	for want, opts := range map[string]Options{
		"max_concurrent":              {MaxConcurrent: -1},
		"rate_limit must not":         {RateLimit: -1},
		"rate_limit must be a finite": {RateLimit: math.NaN()},
		"rate_burst must not":         {RateBurst: -1},
		"rate_burst needs":            {RateBurst: 1},
		"cache::size":                 {Cache: Cache{Size: -1}},
		"cache::ttl":                  {Cache: Cache{TTL: -1}},
		"breaker::failures":           {Breaker: Breaker{Failures: -1}},
		"breaker::cooldown":           {Breaker: Breaker{Cooldown: -1}},
		"timeout":                     {Timeout: -1},
		"select::services":            {Select: Selector{Services: []string{""}}},
		"select::tools":               {Select: Selector{Tools: []string{""}}},
		"select::surfaces":            {Select: Selector{Surfaces: []safety.Surface{"results"}}},
	} {
		assert.ErrorContains(t, opts.Validate(), want)
	}
}
