package machine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// queryPatience allows for a driver that has to wake its devices.
const queryPatience = 30 * time.Second

// A GPU is one NVIDIA device.
type GPU struct {
	ID    string // for CUDA_VISIBLE_DEVICES, in PCI order
	Model string
}

// GPUs lists the devices that nvidia-smi knows, narrowed by our own
// CUDA_VISIBLE_DEVICES, through which a batch system hands them out.
func GPUs(ctx context.Context) ([]GPU, error) {
	models, err := query(ctx, "name")
	if err != nil {
		return nil, err
	}
	var all []GPU
	for index, model := range models {
		all = append(all, GPU{strconv.Itoa(index), model})
	}
	visible, narrowed := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !narrowed {
		return all, nil
	}
	var uuids []string
	if strings.Contains(visible, "GPU-") {
		if uuids, err = query(ctx, "uuid"); err != nil {
			return nil, err
		}
	}
	var granted []GPU
	for id := range strings.SplitSeq(visible, ",") {
		id = strings.TrimSpace(id)
		index, err := strconv.Atoi(id)
		if err != nil {
			index = slices.IndexFunc(uuids, func(uuid string) bool { return id != "" && strings.HasPrefix(uuid, id) })
		}
		if index < 0 || index >= len(all) { // CUDA, too, stops at the first that it does not know
			break
		}
		granted = append(granted, GPU{id, all[index].Model})
	}
	return granted, nil
}

func query(ctx context.Context, field string) (values []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryPatience)
	defer cancel()
	command := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu="+field, "--format=csv,noheader")
	command.WaitDelay = 50 * time.Millisecond
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("nvidia-smi: %w", err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			values = append(values, line)
		}
	}
	return values, nil
}
