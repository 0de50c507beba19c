package source

import (
	"context"

	"github.com/weft/weft/types"
)

// An Inferrer is a source that must read its rows to learn their types, as one of text must.
// A query asks it for the types of its own columns only. It may be a [Snapshotter]'s snapshot.
//
// The query is analysed against the draft, and again after Infer. If that fails, or uses a void column
// after all, it asks for every type.
type Inferrer interface {
	Source
	// Draft returns the columns as a quick look shows them, such as one at the first rows. It only
	// serves to find out which columns a query uses, so a wrong draft costs time and never an answer.
	Draft(ctx context.Context) (types.Schema, error)
	// Infer returns the table for one query, which closes it at its end if that is an io.Closer.
	// It has the columns of Schema, in that order, and those that are needed have the same types.
	// The others may be void, and so all NULL. A query calls it again if the draft has misled it.
	Infer(ctx context.Context, need Need) (Source, error)
}

// A Need is what a query wants of an [Inferrer].
type Need struct {
	// Columns names those whose types are needed, unless AllColumns is set. The source may lack some.
	Columns    []string
	AllColumns bool
	// AllRows says that the query is about to scan every row, so what is parsed now is worth keeping.
	AllRows bool
	// Collected says that it will also hold them all in memory, so keeping them adds little to that.
	Collected bool
}
