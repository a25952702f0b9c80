package helixtools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/hlx/hlx/internal/tools"
	"github.com/hlx/hlx/providers"
	"github.com/hlx/hlx/providers/helix"
)

// DownloadInput is the input of helix_download.
type DownloadInput struct {
	JobID    string `json:"jobId" doc:"Job GUID or URL"`
	WorkItem string `json:"workItem" doc:"Name, unless the URL has it"`
	Pattern  string `json:"pattern" default:"*" doc:"Name glob or substring"`
	URL      string `json:"url" doc:"A file's or console's link, in place of the rest"`
}

// DownloadOutput is the result of helix_download.
type DownloadOutput struct {
	DownloadedFiles []string `json:"downloadedFiles"`
	// Delivered is for a remote caller, whose DownloadedFiles are evidence URIs.
	Delivered []DeliveredFile `json:"delivered,omitempty"`
	tools.Gaps
}

// Saved implements transcript.Saver.
func (out DownloadOutput) Saved() []string { return out.DownloadedFiles }

// transfer is one file to save.
type transfer struct {
	name string
	open func(context.Context) (providers.Body, error)
}

// Download handles helix_download. When no file matches, the error is ErrNoMatch.
func Download(ctx context.Context, env *tools.Env, in DownloadInput) (DownloadOutput, error) {
	switch {
	case !isBlank(in.URL):
		one, err := linkTransfer(env, in.URL)
		if err != nil {
			return DownloadOutput{}, err
		}
		return saveAll(ctx, env, "helix-download-", []transfer{one})
	case isBlank(in.JobID):
		return DownloadOutput{}, errors.New("helix_download needs a url, or a jobId and workItem")
	default:
		return downloadMatching(ctx, env, in)
	}
}

func downloadMatching(ctx context.Context, env *tools.Env, in DownloadInput) (DownloadOutput, error) {
	job, item, err := ItemParams{JobParam{in.JobID}, in.WorkItem}.item(env)
	if err != nil {
		return DownloadOutput{}, err
	}
	names, err := job.fileNames(ctx, item)
	if err != nil {
		return DownloadOutput{}, err
	}
	if names, err = matching(names, in.Pattern); err != nil {
		return DownloadOutput{}, err
	}
	transfers := make([]transfer, len(names))
	for i, name := range names {
		transfers[i] = transfer{name, func(ctx context.Context) (providers.Body, error) { return job.File(ctx, item, name) }}
	}
	return saveAll(ctx, env, job.tempPrefix(), transfers)
}

// linkTransfer opens the service's own links by key, since that is how a snapshot holds them.
func linkTransfer(env *tools.Env, address string) (transfer, error) {
	link, err := url.Parse(strings.Trim(address, " \t\r\n<>\"'"))
	if err != nil || link.Scheme != "https" && link.Scheme != "http" || link.Host == "" {
		return transfer{}, errors.New("url must be a whole http or https address, such as a uri from helix_files")
	}
	job, item, err := ItemParams{JobParam: JobParam{address}}.item(env)
	ours := err == nil && (onHost(link, helix.PublicURL) || onHost(link, job.baseURL))
	switch {
	case ours && job.ref.Console:
		return transfer{"console.txt", func(ctx context.Context) (providers.Body, error) { return job.Console(ctx, item) }}, nil
	case ours && job.ref.FileName != "":
		return transfer{job.ref.FileName, func(ctx context.Context) (providers.Body, error) { return job.linkedFile(ctx, item) }}, nil
	default:
		return transfer{link.Path, func(ctx context.Context) (providers.Body, error) { return openStorageLink(ctx, env, link) }}, nil
	}
}

func onHost(link *url.URL, base string) bool {
	parsed, err := url.Parse(base)
	return err == nil && strings.EqualFold(link.Host, parsed.Host)
}

// linkedFile opens the upload in the job's URL. The service's links drop a file's folder, which the list restores.
func (j job) linkedFile(ctx context.Context, workItem string) (providers.Body, error) {
	name := j.ref.FileName
	body, err := j.File(ctx, workItem, name)
	if !providers.IsKind(err, providers.NotFound) && !providers.IsKind(err, providers.NotInSnapshot) {
		return body, err
	}
	// Without the list, the first failure stands.
	names, _ := j.fileNames(ctx, workItem)
	alike := filter(names, func(listed string) bool { return strings.HasSuffix("/"+listed, "/"+name) })
	if len(alike) != 1 || alike[0] == name {
		return nil, err
	}
	return j.File(ctx, workItem, alike[0])
}

// saveAll goes on past a file that has expired. A call that fails leaves nothing behind.
func saveAll(ctx context.Context, env *tools.Env, prefix string, transfers []transfer) (DownloadOutput, error) {
	var out DownloadOutput
	into := folder{prefix: prefix}
	for i, file := range transfers {
		err := out.add(ctx, env, file, &into)
		if err := cmp.Or(ctx.Err(), out.Absorb(err)); err != nil {
			into.remove()
			return DownloadOutput{}, err
		}
		tools.Progress(ctx, int64(i+1), int64(len(transfers)), fmt.Sprintf("%d files saved", len(out.DownloadedFiles)))
	}
	if len(out.DownloadedFiles) == 0 {
		into.remove()
		return DownloadOutput{}, out.Cause()
	}
	return out, nil
}

func (out *DownloadOutput) add(ctx context.Context, env *tools.Env, file transfer, into *folder) error {
	body, err := file.open(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	if env.Caller.Remote {
		return out.deliver(ctx, env, file.name, body)
	}
	path, err := into.save(ctx, file.name, body)
	if err == nil {
		out.DownloadedFiles = append(out.DownloadedFiles, path)
	}
	return err
}

// SaveLink streams the file at a URL to helix-download-<its name> in the temp folder, and returns the path.
func SaveLink(ctx context.Context, env *tools.Env, address string) (string, error) {
	out, err := Download(ctx, env, DownloadInput{URL: address})
	if err != nil {
		return "", err
	}
	staging, name := filepath.Split(out.DownloadedFiles[0])
	defer os.RemoveAll(staging)
	path := filepath.Join(os.TempDir(), "helix-download-"+name)
	return path, os.Rename(out.DownloadedFiles[0], path)
}
