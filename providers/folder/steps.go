package folder

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/hlx/hlx/internal/text"
)

// numbered is a log that is named as in GitHub's archive of a run, such as "2_Run make.txt".
type numbered struct {
	File
	number int
	name   string
}

// stepsIn returns the logs of each job's steps, by the path of the job's. GitHub's archive holds a job's lines twice:
// in 0_build.txt, and step by step in "build/1_Set up job.txt" and so on.
func stepsIn(files []File) map[string][]numbered {
	var logs []numbered
	inFolder, bytesIn := map[string][]numbered{}, map[string]int64{}
	for _, file := range files {
		digits, rest, _ := strings.Cut(path.Base(file.Path), "_")
		number, err := strconv.Atoi(digits)
		name, isText := strings.CutSuffix(rest, ".txt")
		if err == nil && isText && file.Kind == KindLog {
			log, dir := numbered{file, number, name}, path.Dir(file.Path)
			logs, inFolder[dir], bytesIn[dir] = append(logs, log), append(inFolder[dir], log), bytesIn[dir]+file.Bytes
		}
	}
	steps := map[string][]numbered{}
	for _, job := range logs {
		parent, _ := path.Split(job.Path)
		dir := parent + job.name
		// A log that is much shorter than those in its folder cannot stand for them.
		if job.name != "." && inFolder[dir] != nil && job.Bytes >= bytesIn[dir]*9/10 {
			text.Sort(inFolder[dir], func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
			steps[job.Path] = inFolder[dir]
			delete(inFolder, dir)
		}
	}
	return steps
}
