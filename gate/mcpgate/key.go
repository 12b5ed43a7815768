package mcpgate

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const hiddenKey = `"[redacted]"`

type keyContext struct{}

// hideKey moves the risk tools' key from the arguments to the context, where no
// recording middleware and no validation error can come upon it.
func hideKey(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, ok := req.(*mcp.CallToolRequest)
		if !ok || call.Params == nil || call.Params.Name != riskTool && call.Params.Name != breachTool {
			return next(ctx, method, req)
		}
		var args map[string]json.RawMessage
		if json.Unmarshal(call.Params.Arguments, &args) != nil || args == nil {
			args = map[string]json.RawMessage{} // not an object, so it fails validation either way
		}
		var key string
		_ = json.Unmarshal(args["apiKey"], &key) // what is not a string is no key
		for name := range args {
			// A misspelt key is refused later, and is still a secret.
			if strings.HasSuffix(strings.ToLower(name), "key") {
				args[name] = json.RawMessage(hiddenKey)
			}
		}
		var err error
		if call.Params.Arguments, err = json.Marshal(args); err != nil {
			return nil, err
		}
		return next(context.WithValue(ctx, keyContext{}, key), method, req)
	}
}

// keyFrom returns the key of the call that ctx belongs to.
func keyFrom(ctx context.Context) string {
	key, _ := ctx.Value(keyContext{}).(string)
	return key
}
