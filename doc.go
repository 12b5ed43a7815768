// mdatagen names the package after the folder, so it runs through a link of the right name.
//go:generate sh -c "d=$DOLLAR(mktemp -d) && ln -s \"${DOLLAR}PWD\" \"${DOLLAR}d/mcpsafetyprocessor\" && go tool -modfile=internal/tools/go.mod mdatagen \"${DOLLAR}d/mcpsafetyprocessor/metadata.yaml\"; s=$DOLLAR?; rm -rf \"${DOLLAR}d\"; exit ${DOLLAR}s"

// Package mcpsafetyprocessor is the mcp_safety processor for the OpenTelemetry
// Collector. It checks the text in tool spans and writes its verdict on them.
package mcpsafetyprocessor
