package safety

import (
	"fmt"
	"strings"
)

// ContentPolicy says when checked text is written to a span, and in what form.
// Masking covers secrets, e-mail addresses, and phone and card numbers; masked
// text is cut at 1,024 bytes.
type ContentPolicy string

// The content policies.
const (
	// ContentFlagged writes masked text on flagged spans, and where the
	// middleware failed open.
	ContentFlagged ContentPolicy = "flagged"
	// ContentMasked writes masked text on every checked span.
	ContentMasked ContentPolicy = "masked"
	// ContentFull writes up to 64 KiB of unmasked text on every checked span.
	ContentFull ContentPolicy = "full"
	// ContentNone writes neither text nor evidence.
	ContentNone ContentPolicy = "none"
)

// UnmarshalText reads a policy's name in any letter case.
func (p *ContentPolicy) UnmarshalText(text []byte) error {
	switch v := ContentPolicy(strings.ToLower(strings.TrimSpace(string(text)))); v {
	case ContentFlagged, ContentMasked, ContentFull, ContentNone:
		*p = v
		return nil
	}
	return fmt.Errorf("unknown content policy %q: use flagged, masked, full or none", text)
}
