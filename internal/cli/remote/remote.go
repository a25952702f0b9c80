// Package remote calls the tools of hlx serve over MCP, and gives their answers the form of a local call's.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
)

const (
	// A call itself has no deadline, as a local one has none.
	greetingTimeout = 30 * time.Second
	maxAnswerBytes  = 512 << 20
	// A shorter secret could be part of honest evidence, which masking would falsify.
	shortestMaskedInAnswers = 16
)

// Client is connected to one server.
type Client struct {
	session  *client.Client
	endpoint string
	access   Access
}

// Connect greets the server at an address from Endpoint. The caller closes the client.
func Connect(ctx context.Context, endpoint, version string, access Access) (*Client, error) {
	link, err := transport.NewStreamableHTTP(endpoint, transport.WithHTTPMaxMessageBytes(maxAnswerBytes),
		transport.WithHTTPBasicClient(&http.Client{Transport: guard{access: access, version: version}}))
	if err != nil {
		return nil, err
	}
	c := &Client{session: client.NewClient(link), endpoint: endpoint, access: access}
	if err := c.session.Start(ctx); err != nil {
		return nil, c.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	var greeting mcp.InitializeRequest
	// The probe for a later protocol would repeat every refused request.
	greeting.Params.ProtocolVersion = "2025-11-25"
	greeting.Params.ClientInfo = mcp.Implementation{Name: "hlx", Version: version}
	if _, err := c.session.Initialize(ctx, greeting); err != nil {
		c.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

// Close ends the session.
func (c *Client) Close() { _ = c.session.Close() }

// Tools returns the names and descriptions of the server's tools.
func (c *Client) Tools(ctx context.Context) ([]tools.Spec, error) {
	listed, err := c.session.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return nil, c.explain(err)
	}
	specs := make([]tools.Spec, len(listed.Tools))
	for i, tool := range listed.Tools {
		specs[i] = tools.Spec{Name: tool.Name, Description: c.access.mask(tool.Description, shortestMaskedInAnswers)}
	}
	return specs, nil
}

// Call runs a tool, named in any letter case and with hyphens for underscores. The result is a tools.Text or a
// json.RawMessage, and a provider's failure is a *providers.Error.
func (c *Client) Call(ctx context.Context, name string, args tools.Args) (any, error) {
	var request mcp.CallToolRequest
	request.Params.Name, request.Params.Arguments = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"), args
	result, err := c.session.CallTool(ctx, request)
	if errors.Is(err, mcp.ErrInvalidParams) {
		return nil, c.explainName(ctx, request.Params.Name, err)
	} else if err != nil {
		return nil, c.explain(err)
	}
	var whole strings.Builder
	for _, content := range result.Content {
		part, ok := mcp.AsTextContent(content)
		if !ok {
			return nil, fmt.Errorf("%s answered with something other than text; check that it is hlx serve", c.endpoint)
		}
		whole.WriteString(part.Text)
	}
	if result.IsError {
		return nil, c.failure(whole.String(), result)
	}
	// The text of a JSON answer keeps the order of its fields and every digit of its numbers.
	text := c.access.mask(whole.String(), shortestMaskedInAnswers)
	if result.StructuredContent != nil {
		return json.RawMessage(text), nil
	}
	return tools.Text(text), nil
}

func (c *Client) failure(text string, result *mcp.CallToolResult) error {
	var envelope struct{ Error *providers.Error }
	data, _ := json.Marshal(result.StructuredContent) // It was decoded from JSON.
	if json.Unmarshal([]byte(c.access.mask(string(data), shortestMaskedInAnswers)), &envelope) == nil && envelope.Error != nil && envelope.Error.Kind != "" {
		return envelope.Error
	}
	text = c.access.mask(text, shortestMaskedInAnswers)
	var answer struct{ Result string }
	if json.Unmarshal([]byte(text), &answer) == nil && answer.Result != "" {
		return &tools.Failed{Message: answer.Result, Answer: json.RawMessage(text)}
	}
	return errors.New(text)
}

func (c *Client) explainName(ctx context.Context, name string, cause error) error {
	specs, err := c.Tools(ctx)
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	if err != nil || slices.Contains(names, name) {
		return c.explain(cause)
	}
	return fmt.Errorf("the server has no tool %.80q.%s The tools are %s", name, text.Suggest(name, names), strings.Join(names, ", "))
}

func (c *Client) explain(err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return fmt.Errorf("%s: %w", c.endpoint, refused)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("%s gave no answer: %.400s; check --server, and that hlx serve is running", c.endpoint, c.access.mask(err.Error(), 1))
}
