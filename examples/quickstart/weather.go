package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/winnow/winnow/contextmgr"
)

const systemPrompt = "You are a concise assistant with a weather tool and a calculator. The weather is sample data; say so."

// prompts are research, a comparison, the close of that topic, and a new one.
var prompts = []string{
	"What is the weather in Tokyo, London, New York, Sydney and Paris?",
	"Compare them: which is the warmest and which the coldest?",
	"Thanks, the weather research is complete.",
	"What is the square root of 144?",
}

// toolTokens is enough room for the definitions of the tools.
const toolTokens = 130

var tools = []contextmgr.Tool{
	{Name: "get_weather", Description: "Sample weather for a city.", Parameters: []byte(`{"type":"object","properties":{"city":{"type":"string"}}}`)},
	{Name: "square_root", Description: "The square root of a number.", Parameters: []byte(`{"type":"object","properties":{"number":{"type":"number"}}}`)},
}

var celsius = map[string]int{"Tokyo": 22, "London": 11, "New York": 17, "Sydney": 27, "Paris": 14}

// runTool answers a mistake in words, so that the model can try again.
func runTool(call contextmgr.Part) string {
	var arguments struct {
		City   string
		Number float64
	}
	if err := json.Unmarshal([]byte(call.Text), &arguments); err != nil {
		return "error: " + err.Error()
	}
	switch call.Name {
	case "get_weather":
		return forecast(arguments.City)
	case "square_root":
		return fmt.Sprint(math.Sqrt(arguments.Number))
	}
	return "error: there is no tool named " + call.Name
}

// forecast is wordy on purpose, as real weather services are.
func forecast(city string) string {
	now, known := celsius[city]
	if !known {
		return "error: the sample data covers only Tokyo, London, New York, Sydney and Paris"
	}
	var hours []string
	for i, change := range []int{-5, -4, -2, 0, 1, -1, -3} {
		hours = append(hours, fmt.Sprintf(`{"hour":%d,"temp_c":%d,"humidity":%d}`, 3+3*i, now+change, 60-2*change))
	}
	return fmt.Sprintf(`{"city":%q,"source":"sample data","temp_c":%d,"hourly":[%s]}`, city, now, strings.Join(hours, ","))
}
