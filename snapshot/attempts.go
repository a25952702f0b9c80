package snapshot

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/hlx/hlx/manifest"
)

// ReadManifest returns the manifest with all its attempts, as format 1 would have it.
func (s *Snapshot) ReadManifest() (*manifest.Manifest, error) {
	file, _, err := openFile(s.dir, ManifestName)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := manifest.Read(file)
	if err != nil || !s.HasRuns() {
		return m, err
	}
	runs, err := s.storedRuns()
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		attempts, err := s.AttemptsOf(run)
		if err != nil {
			return nil, err
		}
		for _, a := range attempts {
			if a.Succeeded() && s.header.Builds[i].Copied {
				a.Outcome = manifest.Cached
			}
			a.OfferRecovery(m.Recovery)
			m.Attempts = append(m.Attempts, a)
		}
	}
	slices.SortStableFunc(m.Attempts, manifest.CompareAttempts)
	return m, nil
}

// walkManifest checks the manifest to its end, and visits the attempts in it.
func (s *Snapshot) walkManifest(visit func(manifest.Attempt)) (downloads []json.RawMessage, _ error) {
	file, _, err := openFile(s.dir, ManifestName)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if downloads, err = s.afterHeader.Walk(file, visit); err != nil {
		return nil, problemOf(ManifestName, err)
	}
	return downloads, nil
}

// AttemptsOf returns the attempts of one of the snapshot's Runs, as they were made.
func (s *Snapshot) AttemptsOf(run *manifest.Run) ([]manifest.Attempt, error) {
	frame, err := s.frameOf(run)
	if err != nil {
		return nil, err
	}
	attempts, err := manifest.DecodeFrame(frame)
	if err != nil {
		return nil, damaged("the attempts of build %d are damaged: %v", run.BuildID, err)
	}
	return attempts, nil
}

// frameOf needs a snapshot only for a run that has no Frame.
func (s *Snapshot) frameOf(run *manifest.Run) ([]byte, error) {
	if run.Frame != nil {
		return run.Frame, nil
	}
	name := attemptsFiles(s.header.Snapshot.Contents)[run.Place.File].Name
	file, _, err := openFile(s.dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The manifest's word for the size is not enough to allocate by.
	frame, err := io.ReadAll(io.NewSectionReader(file, run.Place.Offset, run.Place.Bytes))
	if err == nil && int64(len(frame)) < run.Place.Bytes {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, problemOf(name, err)
	}
	return frame, nil
}

// CheckAttempts compares the files of attempts with their digests, and returns the first problem or nil.
func (s *Snapshot) CheckAttempts() *Problem {
	for _, file := range attemptsFiles(s.header.Snapshot.Contents) {
		if err := checkDigest(s.dir, file.Name, file); err != nil {
			return problemOf(file.Name, err)
		}
	}
	return nil
}

// placeAttempts links the previous version's files that are worth keeping and writes one for the other runs. It returns
// the runs with their new places.
func (b *build) placeAttempts(runs []*manifest.Run) ([]manifest.Run, error) {
	numbers, err := b.shareEarlierAttempts(runs)
	if err != nil {
		return nil, err
	}
	placed := make([]manifest.Run, len(runs))
	var unplaced []*manifest.Run
	for i, run := range runs {
		placed[i] = *run
		if number, isKept := numbers[run.Place.File]; isKept && run.Frame == nil {
			placed[i].Place.File = number
		} else {
			unplaced = append(unplaced, &placed[i])
		}
	}
	if len(unplaced) == 0 {
		return placed, nil
	}
	return placed, b.writeAttempts(unplaced)
}

// shareEarlierAttempts goes by the rules for packs. It returns the new number of each file that it has linked.
func (b *build) shareEarlierAttempts(runs []*manifest.Run) (map[int]int, error) {
	var files []manifest.File
	if b.Previous != nil {
		files = attemptsFiles(b.Previous.header.Snapshot.Contents)
	}
	live := make([]int64, len(files))
	for _, run := range runs {
		if run.Frame != nil {
			continue
		}
		if b.Previous == nil || !b.Previous.holdsPlace(run.Place) {
			return nil, errors.New("a run's attempts are neither given nor in the previous version")
		}
		live[run.Place.File] += run.Place.Bytes
	}
	numbers := map[int]int{}
	for _, number := range worthKeeping(files, 0, live) {
		file := files[number]
		if err := linkOrCopy(pathIn(b.Previous.dir, file.Name), pathIn(b.dir, file.Name)); err != nil {
			return nil, err
		}
		numbers[number], b.contents.Attempts = len(b.contents.Attempts), append(b.contents.Attempts, file)
	}
	return numbers, nil
}

// writeAttempts adds a file of the runs' frames, and gives each run its place there.
func (b *build) writeAttempts(runs []*manifest.Run) error {
	const draftName = "attempts.tmp"
	draft, err := os.Create(pathIn(b.dir, draftName))
	if err != nil {
		return err
	}
	defer draft.Close()
	out, offset := bufio.NewWriter(draft), int64(0)
	for _, run := range runs {
		frame, err := b.Previous.frameOf(run)
		if err != nil {
			return err
		}
		_, _ = out.Write(frame) // Flush reports it.
		run.Place = manifest.Place{Offset: offset, Bytes: int64(len(frame))}
		offset += run.Place.Bytes
	}
	if err := errors.Join(out.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	file, err := describeFile(b.dir, draftName)
	if err != nil {
		return err
	}
	file = namedByDigest([]manifest.File{file}, attemptsSuffix)[0]
	for _, run := range runs {
		run.Place.File = len(b.contents.Attempts)
	}
	b.contents.Attempts = append(b.contents.Attempts, file)
	return errors.Join(os.MkdirAll(pathIn(b.dir, sharedFolder), 0o777), os.Rename(draft.Name(), pathIn(b.dir, file.Name)))
}
