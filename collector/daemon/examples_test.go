package daemon

import (
	"errors"
	"io"
	"os"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hlx/hlx/providers/all"
)

func TestExampleConfigIsValid(t *testing.T) {
	t.Parallel()
	_, err := Load("../../deploy/hlx.yaml", all.At(all.Sites{}))
	must(t, err)
}

func TestCronJobParsesAndAgreesWithItsConfig(t *testing.T) {
	t.Parallel()
	file, err := os.Open("../../deploy/cronjob.yaml")
	must(t, err)
	defer file.Close()
	// Each document fills in the part that it has.
	var objects struct {
		Data map[string]string
		Spec struct{ Schedule string }
	}
	for decoder := yaml.NewDecoder(file); err == nil; {
		err = decoder.Decode(&objects)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	config, err := parse(objects.Data["hlx.yaml"])
	must(t, err)
	if got := config.Jobs[0].Schedule.text; got != objects.Spec.Schedule {
		t.Errorf("the job expects runs at %q, and gets them at %q", got, objects.Spec.Schedule)
	}
}
