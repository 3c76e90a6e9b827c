// This program runs a tool loop past its budget on Bedrock's Converse API, with
// the AWS SDK. All that Winnow needs is in client.go, which takes any aws.Config.
//
// It calls only the -endpoint that it is given, and signs with made-up keys
// unless -env-keys is set.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/winnow/winnow/examples/integrations/internal/logbook"
)

const model = "global.anthropic.claude-sonnet-5-5-v1:0"

var madeUpKeys = aws.Credentials{AccessKeyID: "made-up", SecretAccessKey: "not-a-secret"}

func main() {
	endpoint := flag.String("endpoint", "", "the URL of Bedrock's runtime (required)")
	region := flag.String("region", "us-east-1", "the endpoint's region")
	envKeys := flag.Bool("env-keys", false, "sign with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN")
	stream := flag.Bool("stream", false, "use ConverseStream")
	flag.Parse()
	if *endpoint == "" {
		log.Fatal("-endpoint is required, such as https://bedrock-runtime.us-east-1.amazonaws.com")
	}
	keys := madeUpKeys
	if *envKeys {
		keys = aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN")}
	}
	client, err := newClient(staticConfig(*endpoint, *region, keys), logbook.Budget)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := loop(context.Background(), client, *stream)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

// staticConfig stands in for config.LoadDefaultConfig.
func staticConfig(endpoint, region string, keys aws.Credentials) aws.Config {
	static := func(context.Context) (aws.Credentials, error) { return keys, nil }
	return aws.Config{BaseEndpoint: &endpoint, Region: region, Credentials: aws.CredentialsProviderFunc(static)}
}

func userMessage(blocks ...types.ContentBlock) types.Message {
	return types.Message{Role: types.ConversationRoleUser, Content: blocks}
}

// loop knows nothing of Winnow.
func loop(ctx context.Context, client *bedrockruntime.Client, stream bool) (string, error) {
	cachePoint := types.CachePointBlock{Type: types.CachePointTypeDefault}
	input := &bedrockruntime.ConverseInput{
		ModelId:  aws.String(model),
		System:   []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: logbook.System}, &types.SystemContentBlockMemberCachePoint{Value: cachePoint}},
		Messages: []types.Message{userMessage(&types.ContentBlockMemberText{Value: logbook.Task})},
		ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: aws.String(logbook.Tool), Description: aws.String(logbook.Description),
			InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(logbook.Parameters())},
		}}}},
		AdditionalModelRequestFields: document.NewLazyDocument(map[string]any{"thinking": map[string]any{"type": "adaptive"}}),
	}
	for {
		// A cache point moves along with the end of the history.
		last := &input.Messages[len(input.Messages)-1]
		last.Content = append(last.Content, &types.ContentBlockMemberCachePoint{Value: cachePoint})
		reply, _, err := ask(ctx, client, input, stream)
		if err != nil {
			return "", err
		}
		last.Content = last.Content[:len(last.Content)-1]

		var text string
		var results []types.ContentBlock
		for _, block := range reply.Content {
			switch block := block.(type) {
			case *types.ContentBlockMemberText:
				text += block.Value
			case *types.ContentBlockMemberToolUse:
				arguments, err := block.Value.Input.MarshalSmithyDocument()
				if err != nil {
					return "", err
				}
				output := []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: logbook.Call(string(arguments))}}
				results = append(results, &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: block.Value.ToolUseId, Content: output}})
			}
		}
		if len(results) == 0 {
			return text, nil
		}
		input.Messages = append(input.Messages, reply, userMessage(results...))
	}
}
