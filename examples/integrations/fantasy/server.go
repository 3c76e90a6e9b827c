package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type unit struct {
	Number int    `json:"number" jsonschema:"The number on the unit's plate, from 1"`
	Reason string `json:"reason,omitempty" jsonschema:"Why this is done, in a sentence for the shift's log"`
}

// newPlantServer returns the server of a made-up plant, with 96 tools.
func newPlantServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "plant", Version: "1"}, nil)
	for _, machine := range strings.Fields("pump valve filter boiler chiller mixer blower compressor generator conveyor centrifuge aerator") {
		for _, action := range []struct{ name, description, result string }{
			{"read_%s_temperature", "Reads the present temperature of one %s.", "is at 97 °C"},
			{"read_%s_pressure", "Reads the present pressure in one %s.", "is at 4.1 bar"},
			{"read_%s_power", "Reads the power that one %s is drawing.", "draws 12 kW"},
			{"list_%s_alarms", "Lists the open alarms of one %s.", "has no alarms"},
			{"start_%s", "Starts one %s that is at rest.", "has started"},
			{"stop_%s", "Brings one %s to a controlled stop.", "has stopped"},
			{"reset_%s", "Resets the controller of one %s after a fault.", "is reset"},
			{"book_%s_service", "Books an engineer to service one %s.", "is booked for Monday"},
		} {
			tool := &mcp.Tool{Name: fmt.Sprintf(action.name, machine), Description: fmt.Sprintf(action.description, machine)}
			mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in unit) (*mcp.CallToolResult, any, error) {
				text := fmt.Sprintf("The %s numbered %d %s.", machine, in.Number, action.result)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
			})
		}
	}
	return server
}
