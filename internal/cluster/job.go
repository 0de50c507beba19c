package cluster

import (
	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/base/temp"
	"github.com/weft/weft/internal/cluster/ship"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/fn/function"
	"github.com/weft/weft/internal/format"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/physical"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A job is all that a worker is told.
type job struct {
	*physical.Distributed
	// Files lists the scans of files, for notes to refer to.
	Files []*format.Pinned
	// Parts, unless nil, takes the place of the result's exchange: the tasks write files.
	Parts      *format.Parts
	IsMeasured bool

	Settings  engine.Settings
	Resources function.Resources

	running *task `ship:"-"` // a process runs the job's tasks one at a time
}

var kinds = ship.Kinds{new(input), new(resources)}

// newJob plans a query. Rows that must travel with it go in the file, which is nil if it is only explained.
func (d *Driver) newJob(q *engine.Handover, file *temp.File) (*job, error) {
	slots, err := d.Transport.Slots(q.Functions.Ctx)
	if err != nil {
		return nil, err
	}
	j := &job{Settings: q.Settings}
	j.Distributed, err = physical.Distribute(q.Planning, physical.Cluster{
		Slots: slots, SmallBytes: d.SmallBytes,
		Divide:  func(n *plan.Scan, tasks int, limit int64) *plan.Scan { return j.divide(q, file, n, tasks, limit) },
		Receive: func(x *physical.Exchange) source.Source { return &input{Job: j, Exchange: x} },
	}, q.Root)
	return j, err
}

// ranks returns the most tasks among which the rows of one step are divided.
func (j *job) ranks() (most int) {
	for _, s := range j.Stages {
		most = max(most, s.Rank+s.Tasks)
	}
	return most
}

// shareOfResult returns the most that one slot may send of a result that is not large.
func (j *job) shareOfResult() int64 {
	const least = 4 << 20 // so that a little skew doesn't run a job again
	tasks := 0
	for _, s := range j.Stages[:len(j.Stages)-1] {
		if s.Wave == j.Waves-1 {
			tasks += s.Tasks
		}
	}
	return max(LargeBytes/int64(min(max(tasks, 1), j.Slots)), least)
}

func check(err error) { bind.Check(fault.Pos{}, err) }
