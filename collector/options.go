package collector

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hlx/hlx/internal/storage/fileio"
	"github.com/hlx/hlx/manifest"
	"github.com/hlx/hlx/providers"
)

// OptionKey spells a flag's name as manifests and the daemon's config do: log-scope is logScope.
func OptionKey(flag string) string {
	parts := strings.Split(flag, "-")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToUpper(part[:1]) + part[1:]
	}
	return strings.Join(parts, "")
}

func (p provider) options(wants *providers.Wants) []providers.Option {
	if p.Options == nil {
		return nil
	}
	return p.Options(wants)
}

// options returns the flags as they were given. The manifest's fields date from when there was one provider, so those
// of other providers are written too, with their defaults.
func (c *collection) options() *manifest.Options {
	p, o := c.Policy, &manifest.Options{}
	for _, known := range c.Providers {
		setOptions(o, providerOf(known).options(&providers.Wants{}))
	}
	o.Others = nil
	setOptions(o, c.provider.options(&p.Wants))
	// It is the same setting as downloadAzdoArtifacts.
	delete(o.Others, "downloadArtifacts")
	if len(o.Others) == 0 {
		o.Others = nil
	}

	o.CacheDir, o.Manifest, o.Export, o.Resume = fileio.Absolute(c.CacheDir), c.ManifestPath, c.Export, c.Resume
	o.AllowIncomplete, o.AllowLarge, o.MaxConcurrency = p.AllowIncomplete, p.AllowLarge, p.MaxConcurrency
	o.RetryCount, o.RetryKinds = p.RetryCount, strings.Join(p.RetryKinds, ",")
	o.RetryInitialDelay, o.RetryMaxDelay = p.RetryInitialDelay.String(), p.RetryMaxDelay.String()
	o.LogScope, o.TestScope, o.IncludeKey, o.DownloadAzdoArtifacts = p.LogScope, p.TestScope, texts(p.IncludeKeys), p.DownloadArtifacts
	o.MaxFileBytes, o.MaxTotalBytes, o.MaxTotalStreamBytes = p.MaxFileBytes, p.MaxTotalBytes, p.MaxTotalStreamBytes
	if c.Timeout > 0 {
		o.Timeout = c.Timeout.String()
	}
	return o
}

// setOptions puts each value in the field with its key, or else among the others.
func setOptions(into *manifest.Options, options []providers.Option) {
	for _, option := range options {
		key, value := OptionKey(option.Name), option.Value
		if list, isList := value.(*[]string); isList {
			value = strings.Join(*list, ",")
		}
		// Text, numbers and switches always encode.
		encoded, _ := json.Marshal(value)
		decoder := json.NewDecoder(bytes.NewReader(fmt.Appendf(nil, "{%q:%s}", key, encoded)))
		decoder.DisallowUnknownFields()
		if decoder.Decode(into) == nil {
			continue
		}
		if into.Others == nil {
			into.Others = map[string]string{}
		}
		into.Others[key] = string(encoded)
	}
}

// withDefaults fills in the thresholds that were not given.
func withDefaults(o *manifest.Options) *manifest.Options {
	o.MaxTestResults = cmp.Or(o.MaxTestResults, manifest.DefaultMaxTestResults)
	o.MaxFileBytes = cmp.Or(o.MaxFileBytes, manifest.DefaultMaxFileBytes)
	return o
}
