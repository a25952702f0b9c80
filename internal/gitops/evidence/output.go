package evidence

// Status is how a program ended.
type Status string

// The ways in which a program can end.
const (
	StatusOK      Status = "ok"
	StatusError   Status = "error"
	StatusTimeout Status = "timeout"
)

// Output is one run of a program. A run that failed is evidence like any other; only a program that is not installed,
// or a key that names something that is not there, is a *providers.Error.
type Output struct {
	// Argv starts with the program's bare name. Paths in it, and in the text, are relative to the checkout.
	Argv     []string `json:"argv"`
	Status   Status   `json:"status"`
	ExitCode int      `json:"exitCode"`
	Stdout   string   `json:"stdout"`
	Stderr   string   `json:"stderr"`
	// Dropped counts the bytes of Stdout that were past the limit. It is the start that was dropped.
	Dropped int64 `json:"dropped,omitempty"`
}

// Programs says, for each program that hlx can run, whether it is installed.
type Programs struct {
	Kubectl   bool `json:"kubectl"`
	Helm      bool `json:"helm"`
	ArgoCD    bool `json:"argocd"`
	OpenTofu  bool `json:"opentofu"`
	Terraform bool `json:"terraform"`
	Graphify  bool `json:"graphify"`
}
