package repoindex

import (
	"slices"

	"github.com/hlx/hlx/internal/gitops/evidence"
	"github.com/hlx/hlx/providers"
)

// Index is one state of a checkout, ready to be searched by one caller.
type Index struct {
	Counts
	// Failures are those of the files that could not be read.
	Failures []*providers.Error
	// Withheld are the entries that would have been searched if the checkout gave their text.
	Withheld []evidence.File

	checkout         *evidence.Checkout
	files            []indexedFile
	textBytes, terms int64
}

// Counts say how much of a checkout is indexed.
type Counts struct {
	Files, Chunks int
	// Others are files of a type, or in a folder, that is not searched.
	Others int
}

type indexedFile struct {
	evidence.File
	*document
}

func newIndex(checkout *evidence.Checkout) *Index {
	index := &Index{checkout: checkout}
	for _, file := range checkout.Files {
		switch {
		case file.Link != "":
			// Its text is found where it leads.
		case file.Withheld != "" && mayHoldSearchable(file.Path):
			index.Withheld = append(index.Withheld, file)
		case !Searchable(file.Path):
			index.Others++
		default:
			index.files = append(index.files, indexedFile{File: file})
			index.textBytes += file.Size
		}
	}
	return index
}

func (x *Index) count() {
	x.files = slices.DeleteFunc(x.files, func(file indexedFile) bool { return file.document == nil })
	x.Files = len(x.files)
	for _, file := range x.files {
		x.Chunks += len(file.chunks)
		x.terms += file.terms
	}
}

// absorb notes a file that could not be read. Damage to a snapshot is returned, like any error that is not the evidence's own.
func (x *Index) absorb(err error) error {
	failure, err := evidence.FailureOf(err)
	if failure != nil {
		x.Failures = append(x.Failures, failure)
	}
	return err
}
