package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/mcpsafety/mcpsafetyprocessor/gate"
)

// gateReport is one decision, or those on a configuration's servers with their sum.
type gateReport struct {
	gate.Decision
	Servers []serverDecision `json:"servers,omitempty"`
}

type serverDecision struct {
	Name string `json:"name"`
	gate.Decision
}

// summarize gives the strictest action, with the codes and targets that led to it.
func summarize(servers []serverDecision) gateReport {
	order := []gate.Action{gate.Allow, gate.Review, gate.Defer, gate.Deny}
	worst := slices.MaxFunc(servers, func(a, b serverDecision) int {
		return slices.Index(order, a.Action) - slices.Index(order, b.Action)
	})
	sum := gate.Decision{Action: worst.Action, Targets: []string{}, CheckVersion: worst.CheckVersion, Time: worst.Time}
	for _, s := range servers {
		if s.Action != worst.Action {
			continue
		}
		sum.Targets = append(sum.Targets, s.Targets...)
		for _, code := range s.ReasonCodes {
			if !slices.Contains(sum.ReasonCodes, code) {
				sum.ReasonCodes = append(sum.ReasonCodes, code)
			}
		}
	}
	return gateReport{Decision: sum, Servers: servers}
}

func (r gateReport) write(w io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	var notes strings.Builder
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.Servers == nil {
		fmt.Fprintf(table, "ACTION\tTARGET\tREASON CODES\n%s\n", tableRow(r.Decision))
		explain(&notes, "", r.Decision)
	} else {
		fmt.Fprintln(table, "SERVER\tACTION\tTARGET\tREASON CODES")
		allowed := 0
		for _, s := range r.Servers {
			fmt.Fprintf(table, "%s\t%s\n", s.Name, tableRow(s.Decision))
			explain(&notes, s.Name, s.Decision)
			if s.Action == gate.Allow {
				allowed++
			}
		}
		fmt.Fprintf(&notes, "%s: %d of %d servers allowed\n", r.Action, allowed, len(r.Servers))
	}
	if err := table.Flush(); err != nil || notes.Len() == 0 {
		return err
	}
	_, err := fmt.Fprint(w, "\n", notes.String())
	return err
}

func tableRow(d gate.Decision) string {
	return fmt.Sprintf("%s\t%s\t%s", d.Action, cmp.Or(strings.Join(d.Targets, " "), "-"), strings.Join(d.ReasonCodes, ", "))
}

// gateHints say what a person can do about a reason.
var gateHints = map[string]string{
	"command_not_understood": "once you have checked it: --allow 'command:WORDS'",
	"private_address":        "see --allow and --private",
	"offline":                "see --allow and --unknown-age",
	"shared_host":            "see --allow and --unknown-age",
	"tld_without_rdap":       "see --allow, --rdap-server and --unknown-age",
	"malware_not_checked":    "see --osv",
	"osv_dump_too_old":       "download it again, or see --osv-max-age",
	"package_name_only":      "use --source local,relayshield",
}

func explain(w io.Writer, server string, d gate.Decision) {
	if d.Action == gate.Allow {
		return
	}
	for _, r := range d.Reasons {
		if r.Detail == "" {
			continue
		}
		parts := slices.DeleteFunc([]string{server, r.Target, r.Detail}, func(s string) bool { return s == "" })
		line := strings.Join(parts, ": ")
		if hint := gateHints[r.Code]; hint != "" && d.Action == gate.Review {
			line += " (" + hint + ")"
		}
		fmt.Fprintln(w, line)
	}
}
