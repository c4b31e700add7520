package ch2es

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"floegate/tablefuncs/storage"
)

const (
	checkpointVersion = 1
	idLetters         = 12
)

type checkpoint struct {
	Version int `json:"version"`
	// Job is a digest of the flags, and ID begins the ids that the job makes up.
	Job string `json:"job"`
	ID  string `json:"id"`
	// Position counts the rows, windows or lines that need not be read again.
	Position int64 `json:"position"`
	Done     bool  `json:"done"`
}

func (j *Job) loadCheckpoint() (checkpoint, error) {
	flags, err := json.Marshal(j)
	fresh := checkpoint{Version: checkpointVersion, Job: fmt.Sprintf("%x", sha256.Sum256(flags)), ID: rand.Text()[:idLetters]}
	if err != nil || j.Checkpoint == "" {
		return fresh, err
	}
	content, err := os.ReadFile(j.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, nil
	}
	var stored checkpoint
	switch {
	case err != nil:
		return stored, err
	case json.Unmarshal(content, &stored) != nil || stored.Version != checkpointVersion:
		return stored, fmt.Errorf("%s is not a checkpoint of version %d", j.Checkpoint, checkpointVersion)
	case stored.Job != fresh.Job:
		return stored, fmt.Errorf("checkpoint %s belongs to a job with other flags; remove it to start afresh", j.Checkpoint)
	}
	return stored, nil
}

func (j *Job) saveCheckpoint(state checkpoint) error {
	if j.Checkpoint == "" {
		return nil
	}
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	access, err := storage.NewAccess(storage.Policy{AnyFile: true})
	if err != nil {
		return err
	}
	ctx := access.Attach(context.Background())
	disk, err := storage.Open(ctx, storage.Location{Kind: storage.Local})
	if err != nil {
		return err
	}
	return storage.WriteAll(ctx, disk, j.Checkpoint, storage.WriteMode{Overwrite: true}, append(content, '\n'))
}
