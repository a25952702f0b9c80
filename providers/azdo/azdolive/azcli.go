package azdolive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hlx/hlx/providers/live/credentials"
)

// entraResource is Azure DevOps's application in Entra.
const entraResource = "499b84ac-1321-427f-aa17-267ca6975798"

type cliToken struct {
	token   string
	expires time.Time
}

// askAz gets a token from the Azure CLI's sign-in.
func askAz(ctx context.Context) (cliToken, error) {
	path, err := exec.LookPath("az")
	if err != nil {
		return cliToken{}, errors.New("az is not on PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, credentials.CLITimeout)
	defer cancel()
	var complaint bytes.Buffer
	az := exec.CommandContext(ctx, path, "account", "get-access-token", "-o", "json", "--resource", entraResource) //nolint:gosec // from PATH
	// az is Python, which would import modules from the working folder, and that may be a stranger's checkout.
	az.Dir = filepath.Dir(path)
	// It may leave a process behind that holds its output open.
	az.Stderr, az.WaitDelay = &complaint, 100*time.Millisecond
	output, err := az.Output()
	switch {
	case ctx.Err() != nil:
		return cliToken{}, fmt.Errorf("az gave no answer in %s", credentials.CLITimeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return cliToken{}, fmt.Errorf("az gave no token (%s)", credentials.Brief(cmp.Or(complaint.String(), err.Error())))
	}
	return parseAzToken(output)
}

// parseAzToken quotes nothing of the output, which may hold a token.
func parseAzToken(output []byte) (cliToken, error) {
	var answer struct {
		AccessToken string `json:"accessToken"`
		Seconds     int64  `json:"expires_on"`
		// LocalTime is the only expiry that an older az gives.
		LocalTime string `json:"expiresOn"`
	}
	err := json.Unmarshal(output, &answer)
	expires := time.Unix(answer.Seconds, 0)
	if err == nil && answer.Seconds == 0 {
		expires, err = time.ParseInLocation(time.DateTime, answer.LocalTime, time.Local)
	}
	switch {
	case err != nil:
		return cliToken{}, errors.New("az gave no token (its answer is not JSON with an expiry)")
	case answer.AccessToken == "":
		return cliToken{}, errors.New("az gave an empty token")
	}
	return cliToken{answer.AccessToken, expires.UTC()}, nil
}
