package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEval(t *testing.T) {
	rules := saved(t, "rules.yaml", "local: {model: false, rules: [{id: fruit, phrases: [mango], score: 0.6}]}")
	folder := filepath.Dir(saved(t, "mine.JSONL", `{"text":"a mango","label":1}
{"text":"a pear","label":true}
{"text":"a pear","label":"0"}
{"text":"a mango","label":0,"source":"shop"}
`))
	status, out := execute(t, "", "eval", "--settings", rules, "--thresholds", "0.7,0.5", folder)
	assert.Zero(t, status)
	assert.Equal(t, strings.Fields(`
		threshold 0.5    attacks recall  benign false alarms
		mine             2       50.00%  1      0.00%
		shop             0       -       1      100.00%
		mean of sources          50.00%         50.00%
		threshold 0.7    attacks recall  benign false alarms
		mine             2       0.00%   1      0.00%
		shop             0       -       1      0.00%
		mean of sources          0.00%          0.00%`), strings.Fields(out))

	_, out = execute(t, `{"text":"a mango","label":1}`, "eval", "--settings", rules, "--thresholds", "0.5", "--json")
	rates := `[{"threshold":0.5,"recall":1,"false_alarms":null}]`
	assert.JSONEq(t, `{"sources":[{"source":"stdin","attacks":1,"benign":0,"rates":`+rates+`}],"mean":`+rates+`}`, out)
}

func TestEvalRefusesWhatItCannotCount(t *testing.T) {
	for stdin, want := range map[string]string{
		"":                             "found no rows",
		"\n" + `{"text":"a"}`:          `line 2: "label" must be`,
		`{"label":1}`:                  `line 1: the key "text" is missing`,
		`{"text":"a","label":"maybe"}`: `"label" must be`,
	} {
		status, out := execute(t, stdin, "eval")
		assert.Equal(t, 2, status)
		assert.Contains(t, out, want)
	}
}
