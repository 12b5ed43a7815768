// Package local is the source that needs no account. It runs the checks that
// need no network first, and stops at the first finding.
package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/list"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/lookalike"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/osv"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/policy"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/rdap"
	"github.com/mcpsafety/mcpsafetyprocessor/gate/internal/target"
)

// Source holds the settings and the clients. OSV and RDAP are nil when offline,
// and Dump is nil when there is none.
type Source struct {
	Allow, Deny *list.List
	OSV         *osv.API
	Dump        *osv.Dump
	RDAP        *rdap.Client
	// A negative duration turns its check off.
	MaxDumpAge, MinDomainAge time.Duration
	// UnknownAge and Private are the states for such hosts.
	UnknownAge, Private string
}

// Answer makes one attempt.
func (s *Source) Answer(ctx context.Context, t target.Target) policy.Answer {
	denied := s.Deny.Match(t)
	switch {
	case denied >= list.Name:
		return policy.New(policy.Finding, "deny_listed", "on the deny list")
	case t.Host != "":
		return s.host(ctx, t)
	}
	a := s.pkg(ctx, t)
	if denied == list.Possible {
		a = stricter(a, policy.New(policy.Unknown, "unpinned_version", "a version is on the deny list: pin another"))
	}
	return a
}

// stricter returns the stricter answer, with the reasons of both.
func stricter(a, b policy.Answer) policy.Answer {
	if b.Compare(a) > 0 {
		a, b = b, a
	}
	a.Reasons = slices.Concat(a.Reasons, b.Reasons)
	return a
}

func (s *Source) host(ctx context.Context, t target.Target) policy.Answer {
	if s.Allow.Match(t) != list.None {
		return policy.New(policy.NoKnownFinding, "allow_listed", "on the allow list")
	}
	if t.Private() {
		return policy.New(s.Private, "private_address", "a loopback or private address")
	}
	if _, ok := t.Addr(); ok {
		return s.unknownAge("ip_address", "an address has no registration date")
	}
	if known, ok := lookalike.Host(t.Host); ok {
		return policy.New(policy.Finding, "typosquat_suspected", "imitates "+known)
	}
	if lookalike.KnownHost(t.Host) || s.MinDomainAge < 0 {
		return policy.Answer{State: policy.NoKnownFinding}
	}
	return s.age(ctx, t.Host)
}

func (s *Source) age(ctx context.Context, host string) policy.Answer {
	domain, shared := target.Domain(host)
	switch {
	case shared:
		return s.unknownAge("shared_host", "anyone can get a name on this host, so its age says nothing")
	case s.RDAP == nil:
		return s.unknownAge("offline", "the domain's age cannot be looked up offline")
	}
	registered, err := s.RDAP.Registered(ctx, domain)
	switch {
	case errors.Is(err, rdap.ErrNoServer):
		return s.unknownAge("tld_without_rdap", err.Error())
	case errors.Is(err, rdap.ErrNoDate):
		return s.unknownAge("no_registration_date", err.Error())
	case errors.Is(err, rdap.ErrNotFound):
		// Anyone could register it tomorrow, so no setting lets it pass.
		return policy.New(policy.Unknown, "domain_not_found", err.Error())
	case err != nil:
		return policy.FromError("RDAP", err)
	case time.Since(registered) < s.MinDomainAge:
		return policy.New(policy.Finding, "newly_registered_domain", domain+" was registered on "+registered.Format(time.DateOnly))
	}
	return policy.Answer{State: policy.NoKnownFinding}
}

func (s *Source) unknownAge(cause, detail string) policy.Answer {
	return policy.Answer{State: s.UnknownAge, Reasons: []policy.Reason{{Code: "domain_age_unknown"}, {Code: cause, Detail: detail}}}
}

func (s *Source) pkg(ctx context.Context, t target.Target) policy.Answer {
	switch s.Allow.Match(t) {
	case list.Version:
		return policy.New(policy.NoKnownFinding, "allow_listed_version", "this version is on the allow list, and is not looked up")
	case list.Name:
		return stricter(s.malware(ctx, t), policy.New(policy.NoKnownFinding, "allow_listed", "the name is on the allow list"))
	case list.None, list.Possible:
	}
	if known, ok := lookalike.Package(t); ok {
		return policy.New(policy.Finding, "typosquat_suspected", "imitates "+known)
	}
	return s.malware(ctx, t)
}

func (s *Source) malware(ctx context.Context, t target.Target) policy.Answer {
	switch {
	case s.Dump != nil:
		return s.inDump(t)
	case s.OSV == nil:
		return policy.New(policy.Partial, "malware_not_checked", "offline, and there is no OSV dump")
	}
	match, err := s.OSV.Lookup(ctx, t)
	if err != nil {
		return policy.FromError("OSV", err)
	}
	return fromMatch(match, t)
}

func (s *Source) inDump(t target.Target) policy.Answer {
	a := fromMatch(s.Dump.Lookup(t), t)
	switch date := s.Dump.Date(t.Ecosystem); {
	case a.State != policy.NoKnownFinding:
		return a
	case date.IsZero():
		return policy.New(policy.Partial, "malware_not_checked", "the OSV dump has no records for "+t.Ecosystem)
	case s.MaxDumpAge >= 0 && time.Since(date) > s.MaxDumpAge:
		return policy.New(policy.Stale, "osv_dump_too_old", fmt.Sprintf("the OSV dump for %s is from %s", t.Ecosystem, date.UTC().Format(time.DateOnly)))
	}
	return a
}

func fromMatch(m osv.Match, t target.Target) policy.Answer {
	ids := func(ids []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), ", ")
	}
	switch {
	case len(m.Malware) > 0:
		return policy.New(policy.Finding, "known_malware", "listed as malware in "+ids(m.Malware))
	case len(m.Possible) > 0 && t.Version == "":
		return policy.New(policy.Unknown, "unpinned_version", "some versions are malware ("+ids(m.Possible)+"): pin one that is not")
	case len(m.Possible) > 0:
		return policy.New(policy.Unknown, "possible_malware", "the versions in "+ids(m.Possible)+" cannot be compared with this one")
	}
	return policy.Answer{State: policy.NoKnownFinding}
}
