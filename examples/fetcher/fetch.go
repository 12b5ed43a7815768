package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/html/charset"
)

const maxPage = 2 << 20

type fetcher struct{ client *http.Client }

// newFetcher judges the address that is dialled, so that neither DNS nor a
// redirect leads past allowed.
func newFetcher(allowed func(netip.Addr) bool) fetcher {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !allowed(to.Addr().Unmap()) {
			return fmt.Errorf("this server does not fetch from %s", address)
		}
		return nil
	}}
	return fetcher{&http.Client{
		Timeout:   20 * time.Second,
		Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
	}}
}

var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !carrierNAT.Contains(addr)
}

type input struct {
	URL string `json:"url" jsonschema:"the page's http or https URL"`
}

func (f fetcher) fetch(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, in.URL, nil)
	if err != nil {
		return nil, nil, err
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("the server answered with status %d", resp.StatusCode)
	}
	text, err := charset.NewReader(resp.Body, resp.Header.Get("Content-Type"))
	if err != nil {
		return nil, nil, fmt.Errorf("the page has no text: %w", err)
	}
	page, err := io.ReadAll(io.LimitReader(text, maxPage+1))
	if err != nil {
		return nil, nil, err
	}
	if len(page) > maxPage {
		return nil, nil, fmt.Errorf("the page is larger than %d bytes", maxPage)
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(page)}}}, nil, nil
}
