package managed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// apptainer runs workers in an image that the manifest pins by its digest.
type apptainer struct{}

func (apptainer) inputs(_ context.Context, j *job) ([]string, error) {
	return []string{j.path(j.Definition.Image)}, nil
}

func (a apptainer) install(ctx context.Context, j *job) (*installation, error) {
	image, err := filepath.EvalSymlinks(j.path(j.Definition.Image))
	if err != nil {
		return nil, err
	}
	digest, err := j.Cache.FileDigest(image)
	if err != nil {
		return nil, fmt.Errorf("the image must be one file, as `apptainer build` makes: %w", err)
	}
	if digest.String() != j.Definition.SHA256 {
		return nil, fmt.Errorf("the image %s %w the manifest's sha256: it has %s", j.Definition.Image, ErrMismatch, digest)
	}
	tool, err := j.tool("apptainer", j.folder, "APPTAINER* SINGULARITY*")
	if err != nil {
		return nil, err
	}
	made := newInstallation("the image "+describe(digest), image)
	made.Contents["image"], made.Runner, made.Borrowed = describe(digest), tool.path, []string{tool.path}
	made.Python, made.Rscript = cmp.Or(j.Definition.Python, "python3"), cmp.Or(j.Definition.Rscript, "Rscript")
	for key, program := range map[string]string{"python": j.Definition.Python, "rscript": j.Definition.Rscript} {
		if program != "" {
			made.Contents[key] = program
		}
	}
	// An image that does not start is the machine's fault, and must not become a method's failure.
	_, _, err = tool.run(ctx, append(a.enter(j, made)[1:], "/bin/sh", "-c", ":")...)
	return made, err
}

func (apptainer) enter(j *job, found *installation) []string {
	command := []string{found.Runner, "--silent", "exec", "--no-eval", "--no-mount", "home,bind-paths,hostfs"}
	if os.Geteuid() == 0 { // Root in a container lacks capabilities that Apptainer would ask for.
		command = append(command, "--userns")
	}
	for _, folder := range j.sharedFolders() {
		quoted := strings.ReplaceAll(folder, `"`, `""`) // The option is a line of CSV.
		command = append(command, "--mount", `type=bind,"source=`+quoted+`","destination=`+quoted+`"`)
	}
	return append(command, found.Roots[0])
}
