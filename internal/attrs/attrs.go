// Package attrs holds the mcp.safety_check.* span attributes: their names, and
// how a result maps to them.
package attrs

// Prefix starts every attribute's name.
const Prefix = "mcp.safety_check."

// The attribute names. docs/attributes.md says what each means.
const (
	Flagged         = Prefix + "flagged"
	Success         = Prefix + "success"
	LatencyMS       = Prefix + "latency_ms"
	Content         = Prefix + "content"
	Source          = Prefix + "source"
	Blocked         = Prefix + "blocked"
	Score           = Prefix + "score"
	Categories      = Prefix + "categories"
	Rules           = Prefix + "rules"
	Surface         = Prefix + "surface"
	Field           = Prefix + "field"
	Evidence        = Prefix + "evidence"
	FlaggedBy       = Prefix + "flagged_by"
	FailedBy        = Prefix + "failed_by"
	ErrorType       = Prefix + "error_type"
	Truncated       = Prefix + "truncated"
	Skipped         = Prefix + "skipped"
	DetectorVersion = Prefix + "detector_version"
)

// The values of Source.
const (
	SourceMiddleware = "middleware"
	SourceCollector  = "collector"
	SourceGate       = "gate"
)

// The values of Skipped.
const (
	// SkippedNoContent: there was no text to check.
	SkippedNoContent = "no_content"
	// SkippedNoChecker: there was text, but the embedded detector is off and no
	// other checker selected it.
	SkippedNoChecker = "no_checker"
)

// SurfaceServer is the Surface of the gate's findings.
const SurfaceServer = "server"
