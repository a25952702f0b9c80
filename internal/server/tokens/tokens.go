// Package tokens keeps the personal tokens of a server. Each has a file that holds its hash and is read at every
// check, so a revocation by another process counts at once and nothing needs a lock.
package tokens

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/internal/text"
	"github.com/hlx/hlx/providers"
)

const (
	// Prefix starts every token, so that one is recognised even when it is wrong.
	Prefix = "hlx_"
	// MaxLifetime is the longest that a token may last.
	MaxLifetime = 366 * 24 * time.Hour

	idBytes, secretBytes = 6, 32
	recordSuffix         = ".json"
	// usedSuffix names an empty file whose modification time is the last use. A server never rewrites a record, since
	// that could undo a revocation.
	usedSuffix = ".used"
	useGrain   = time.Minute
)

// The ways in which a token is refused.
var (
	ErrUnknown = errors.New("the personal token is not one of this server's")
	ErrExpired = errors.New("the personal token has expired")
	ErrRevoked = errors.New("the personal token was revoked")
)

var (
	// Pattern finds tokens in text.
	Pattern     = text.LazyRegexp(Prefix + `([0-9a-f]{12})_[0-9a-f]{64}`)
	namePattern = text.LazyRegexp(`^[\pL\pN][\pL\pN._@+' -]{0,99}$`)
)

// Token describes a token without its secret.
type Token struct {
	ID     string `json:"id"`
	Person string `json:"person"`
	// Label tells one person's tokens apart, usually by device.
	Label      string         `json:"label"`
	ReadOnly   bool           `json:"readOnly"`
	CreatedAt  providers.Time `json:"createdAt"`
	ExpiresAt  providers.Time `json:"expiresAt"`
	RevokedAt  providers.Time `json:"revokedAt"`
	LastUsedAt providers.Time `json:"lastUsedAt"`
}

// Check returns ErrRevoked, ErrExpired or nil.
func (t Token) Check(now time.Time) error {
	switch {
	case !t.RevokedAt.IsZero():
		return ErrRevoked
	case !now.Before(t.ExpiresAt.Time):
		return ErrExpired
	}
	return nil
}

type record struct {
	Token
	// SHA256 needs no salt or stretching, since the secret is 256 random bits.
	SHA256 string `json:"sha256"`
}

// Store is the tokens in one folder. The zero Store has none.
type Store struct{ dir string }

// In returns the store under a data folder, which is empty for a user without a home.
func In(dataDir string) Store {
	if dataDir == "" {
		return Store{}
	}
	return Store{filepath.Join(dataDir, "tokens")}
}

// InUse reports whether a token was ever made here. A folder that cannot be examined counts as in use.
func (s Store) InUse() bool {
	_, err := os.Stat(s.dir)
	return !errors.Is(err, fs.ErrNotExist)
}

// Create makes a token with the person, label and rights of wanted. Its secret cannot be had again.
func (s Store) Create(wanted Token, lifetime time.Duration, now time.Time) (made Token, secret string, err error) {
	switch {
	case s.dir == "":
		return made, "", errors.New("tokens have no folder, since this user has no home; set HLX_DATA_DIR")
	case !namePattern().MatchString(wanted.Person) || wanted.Label != "" && !namePattern().MatchString(wanted.Label):
		return made, "", errors.New("a name or label starts with a letter or digit, and is up to 100 of those, spaces and ._@+'-")
	case lifetime < time.Second || lifetime > MaxLifetime:
		return made, "", errors.New("a token lasts from 1s to 366d")
	}
	now = now.UTC().Truncate(time.Second)
	made = Token{
		ID: text.RandomHex(idBytes), Person: wanted.Person, Label: wanted.Label, ReadOnly: wanted.ReadOnly,
		CreatedAt: providers.Time{Time: now}, ExpiresAt: providers.Time{Time: now.Add(lifetime)},
	}
	secret = Prefix + made.ID + "_" + text.RandomHex(secretBytes)
	return made, secret, s.write(record{made, text.SHA256(secret)})
}

// Verify returns the token that a secret belongs to, and notes its use. One that has expired or was revoked is
// returned along with that error.
func (s Store) Verify(secret string, now time.Time) (Token, error) {
	parts := Pattern().FindStringSubmatch(secret)
	if parts == nil || s.dir == "" {
		return Token{}, ErrUnknown
	}
	held, err := s.read(parts[1])
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Token{}, err
	}
	if subtle.ConstantTimeCompare([]byte(held.SHA256), []byte(text.SHA256(secret))) != 1 {
		return Token{}, ErrUnknown
	}
	if err := held.Check(now); err != nil {
		return held.Token, err
	}
	// A folder that is mounted read-only still admits its tokens.
	if used := s.path(held.ID, usedSuffix); now.Sub(held.LastUsedAt.Time) >= useGrain && os.WriteFile(used, nil, 0o600) == nil {
		_ = os.Chtimes(used, now, now)
	}
	return held.Token, nil
}

// List returns every token, by person and then age.
func (s Store) List() ([]Token, error) {
	records, err := s.records()
	listed := make([]Token, len(records))
	for i, held := range records {
		listed[i] = held.Token
	}
	return listed, err
}

// Revoke ends the token with an id, the token given whole, or all those of a person, and returns them.
func (s Store) Revoke(which string, now time.Time) ([]Token, error) {
	if parts := Pattern().FindStringSubmatch(which); parts != nil {
		which = parts[1]
	}
	// One damaged record must not keep the others from being revoked.
	records, damage := s.records()
	var revoked []Token
	for _, held := range records {
		if !strings.EqualFold(held.ID, which) && !strings.EqualFold(held.Person, which) {
			continue
		}
		if held.RevokedAt.IsZero() {
			held.RevokedAt.Time = now.UTC().Truncate(time.Second)
			if err := s.write(held); err != nil {
				return revoked, err
			}
		}
		revoked = append(revoked, held.Token)
	}
	if len(revoked) == 0 && damage == nil {
		return nil, fmt.Errorf("no token has the id or person %.20q; hlx token list shows them", which)
	}
	return revoked, damage
}

func (s Store) records() ([]record, error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []record
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), recordSuffix); ok {
			held, readErr := s.read(id)
			if err = errors.Join(err, readErr); readErr == nil {
				records = append(records, held)
			}
		}
	}
	text.Sort(records, func(a, b record) int {
		return cmp.Or(strings.Compare(a.Person, b.Person), a.CreatedAt.Compare(b.CreatedAt.Time), strings.Compare(a.ID, b.ID))
	})
	return records, err
}

func (s Store) read(id string) (held record, err error) {
	path := s.path(id, recordSuffix)
	data, err := os.ReadFile(path)
	if err != nil {
		return held, err
	}
	if json.Unmarshal(data, &held) != nil || held.ID != id {
		return record{}, fmt.Errorf("%s is damaged, so its token is refused; delete it and create another", path)
	}
	if used, err := os.Stat(s.path(id, usedSuffix)); err == nil {
		held.LastUsedAt.Time = used.ModTime().UTC().Truncate(time.Second)
	}
	return held, nil
}

func (s Store) write(held record) error {
	data, err := json.Marshal(held)
	if err = cmp.Or(err, os.MkdirAll(s.dir, 0o700)); err == nil {
		err = fileio.Replace(s.path(held.ID, recordSuffix), data)
	}
	if err != nil {
		return fmt.Errorf("save the token: %w; HLX_DATA_DIR chooses another folder", err)
	}
	return nil
}

func (s Store) path(id, suffix string) string { return filepath.Join(s.dir, id+suffix) }
