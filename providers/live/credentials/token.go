package credentials

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers/live"
)

var (
	// unexpanded matches what a pipeline, shell or MCP client leaves behind when a variable has no value.
	unexpanded   = text.LazyRegexp(`^(\$\([\w. -]+\)|\$\{[\w.:{} -]+\}|%\w+%)$`)
	schemePrefix = text.LazyRegexp(`(?i)^(bearer|token) +`)
)

// CleanToken removes what comes along when a token is pasted: spaces, quotes, line breaks and a leading scheme.
func CleanToken(pasted string) string {
	token := strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return -1
		}
		return c
	}, pasted)
	return schemePrefix().ReplaceAllString(strings.Trim(token, " \"'`‘’“”"), "")
}

// Variable returns the token in an environment variable, or notes why there is none.
func (f *Finding) Variable(getenv func(string) string, name string) string {
	token := CleanToken(getenv(name))
	switch {
	case token == "":
		f.Tried = append(f.Tried, name+" is not set")
	case unexpanded().MatchString(token):
		f.Tried = append(f.Tried, name+" holds no token")
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s is ignored: it holds the unexpanded text %.60s.", name, token))
		return ""
	}
	return token
}

// Accept makes a credential the outcome, with the subject and expiry that its token shows.
func (f *Finding) Accept(credential live.Credential) {
	claims := claimsOf(credential.Token)
	credential.Subject = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(credential.Token)))
	if claims.Issuer != "" && claims.Subject != "" {
		credential.Subject = fmt.Sprintf("jwt:%q:%q", claims.Issuer, claims.Subject)
	}
	if claims.Expires > 0 && claims.Expires < lastUnixSecond {
		f.ExpiresAt = time.Unix(int64(claims.Expires), 0).UTC()
	}
	f.Credential = credential
}

// lastUnixSecond ends the year 9999, past which a time cannot be written as JSON.
const lastUnixSecond = 253402300799

type claims struct {
	Issuer  string  `json:"iss"`
	Subject string  `json:"sub"`
	Expires float64 `json:"exp"`
}

// LooksLikeJWT goes by the shape alone.
func LooksLikeJWT(token string) bool { return strings.Count(token, ".") == 2 }

// claimsOf reads a JWT without verifying it, which is enough for the user's own token. Anything else has no claims.
func claimsOf(token string) claims {
	if !LooksLikeJWT(token) {
		return claims{}
	}
	var read claims
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.Split(token, ".")[1], "="))
	if err != nil || json.Unmarshal(payload, &read) != nil {
		return claims{}
	}
	return read
}

// Brief returns the first line of a program's complaint, bounded.
func Brief(complaint string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(complaint), "\n")
	return fmt.Sprintf("%.200q", strings.TrimSpace(line))
}

// Sent returns the credential that a remote caller gave in a header, which is anonymous without a
// token. It has no subject, so its partition is the token's hash: nobody has verified what a JWT claims.
func Sent(service live.Service, token string) live.Credential {
	credential := live.Credential{Advice: fmt.Sprintf("Send a token that can read it in the %s header.", service.TokenHeader)}
	if token != "" {
		credential.Token, credential.Path, credential.Source = token, "request", "request header"
	}
	if LooksLikeJWT(token) && service.Scheme == live.SchemeBasic {
		// It is no password.
		credential.Scheme = live.SchemeBearer
	}
	return credential
}
