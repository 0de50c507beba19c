package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/sortkey"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/source"
)

// A Cluster is what the planner knows of the processes that will run a plan.
type Cluster struct {
	Slots      int     // how many tasks a stage should have
	SmallBytes float64 // up to which a join's side is broadcast
	// Divide returns a scan that gives each of so many tasks its part of op's rows. At most
	// limit of the first are needed. It fails as the binder does.
	Divide func(op *plan.Scan, tasks int, limit int64) *plan.Scan
	// Receive returns the source of the rows that an exchange brings to a task.
	Receive func(*Exchange) source.Source
}

// A Distributed is a plan that is cut where rows must change tasks. Stages that don't depend
// on each other make a wave, and each wave has the same number of slots.
type Distributed struct {
	// Stages follow those that they read. The last stands for the driver, and has no plan.
	Stages []*Stage
	// Results take each root's rows to the driver.
	Results      []*Exchange
	Slots, Waves int
	ResultBytes  float64 // an estimate
}

// A Stage is a plan of one root, which each of some tasks runs on its part of the rows.
type Stage struct {
	Number  int // its place among the stages
	Plan    *Plan
	Tasks   int
	Outputs []*Exchange

	Wave      int
	FirstSlot int // its tasks take the slots from here on, and round again
	Rank      int // the tasks of other stages whose rows come before its own
}

// A Route says which of a reader's tasks get a row.
type Route uint8

// The routes.
const (
	ToAll    Route = iota // a broadcast or, to a single task, a gathering
	ByHash                // of the keys
	ByRange               // of the keys, between cuts that are drawn from a sample
	ByWriter              // the task of the same rank
	Sampled               // a few rows' keys and weights go to all
)

// An Exchange carries rows from stages to later ones. A task reads them in the order of
// the writing stages, then of their tasks, and then of the rows.
type Exchange struct {
	Number           int // from 1
	Route            Route
	Cols             []plan.Column
	Keys             []int // among the writers' columns
	Order            sortkey.Order
	Sample           *Exchange
	Writers, Readers []*Stage
}

// Distribute plans an optimised query to run on a cluster.
func Distribute(options Options, cluster Cluster, query plan.Operator) (*Distributed, error) {
	return bind.Catch(func() *Distributed {
		d := &Distributed{Slots: cluster.Slots}
		c := newCutter(options, cluster, d)
		driver := &Stage{Tasks: 1}
		for _, root := range plan.Roots(query) {
			d.Results = append(d.Results, c.send(c.cut(root), &Exchange{Route: ToAll, Readers: []*Stage{driver}}))
			d.ResultBytes += c.bytesOf(root)
		}
		driver.Number = len(d.Stages)
		d.Stages = append(d.Stages, driver)
		d.schedule()
		return d
	})
}

// Driver returns the stage that reads the results.
func (d *Distributed) Driver() *Stage { return d.Stages[len(d.Stages)-1] }

// SlotOf returns the slot that runs one of a stage's tasks.
func (d *Distributed) SlotOf(s *Stage, task int) int { return (s.FirstSlot + task) % d.Slots }

// OnlySamples reports whether another stage reads the same rows in earnest.
func (s *Stage) OnlySamples() bool { return len(s.Outputs) == 1 && s.Outputs[0].Route == Sampled }

// schedule puts each stage in the last wave that it can be in, so that few rows have to
// be carried through a wave that doesn't read them.
func (d *Distributed) schedule() {
	depths := map[*Stage]int{}
	for _, s := range slices.Backward(d.Stages[:len(d.Stages)-1]) {
		depths[s] = 1
		for _, x := range s.Outputs {
			for _, reader := range x.Readers {
				depths[s] = max(depths[s], depths[reader]+1)
			}
		}
		d.Waves = max(d.Waves, depths[s])
	}
	taken := make([]int, d.Waves+1)
	for _, s := range d.Stages {
		s.Wave = d.Waves - depths[s]
		s.FirstSlot = taken[s.Wave] % d.Slots
		taken[s.Wave] += s.Tasks
	}
}

// Format draws each stage: a title that ends with what stageNote says, unless that is nil, then its
// plan as [Plan.Format] does.
func (d *Distributed) Format(stageNote func(*Stage) string, note func(*Node) string) string {
	var drawn []string
	for _, s := range d.Stages[:len(d.Stages)-1] {
		sends := lo.Map(s.Outputs, func(x *Exchange, _ int) string { return d.describe(s, x) })
		title := fmt.Sprintf("Stage %d, in wave %d: %d %s, %s", s.Number+1, s.Wave+1, s.Tasks, lo.Ternary(s.Tasks == 1, "task", "tasks"), strings.Join(sends, " and "))
		if stageNote != nil {
			title += "  (" + stageNote(s) + ")"
		}
		drawn = append(drawn, title+strings.ReplaceAll("\n"+s.Plan.Format(note), "\n", "\n  "))
	}
	return strings.Join(drawn, "\n")
}

func (d *Distributed) describe(s *Stage, x *Exchange) string {
	cols := s.Plan.Roots[0].Op.Columns()
	keys := strings.Join(lo.Map(x.Keys, func(place, _ int) string { return plan.FormatExpr(plan.Ref(cols[place])) }), ", ")
	to := stageNames(x.Readers)
	switch {
	case x.Readers[0] == d.Driver():
		return "giving the result"
	case x.Route == ByHash:
		return "shuffled by " + keys + " to " + to
	case x.Route == ByRange:
		return "shuffled by ranges of " + keys + " to " + to
	case x.Route == Sampled:
		return "sampled for " + to
	case x.Route == ByWriter:
		return "kept for " + to
	case len(x.Readers) == 1 && x.Readers[0].Tasks == 1:
		return "gathered in " + to
	}
	return "broadcast to " + to
}

func (x *Exchange) String() string { return "from " + stageNames(x.Writers) }

func stageNames(stages []*Stage) string {
	numbers := lo.Map(stages, func(s *Stage, _ int) string { return fmt.Sprint(s.Number + 1) })
	return lo.Ternary(len(stages) == 1, "stage ", "stages ") + strings.Join(numbers, ", ")
}
