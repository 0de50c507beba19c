package physical

import (
	"slices"

	"github.com/samber/lo"

	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/query/analyze/bind"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
)

// A Condition is a list of conjuncts, sorted by the step that tests each.
type Condition struct {
	BuildFilters, ProbeFilters []plan.Expr
	// The index answers the equalities, and two bounds. If there are more, it picks two for each
	// batch of rows, and all stay in the residual.
	Equalities, Bounds []Comparison
	// Choices, in their place, has an index for each side of an OR. They share this residual.
	Choices  []Condition
	Residual []plan.Expr
	// Finer, unless nil, is the same condition with more in its index. It serves unless few rows
	// have the same equalities. Its keys are speculative, with this condition to fall back on.
	Finer *Condition
	// Fallback is nil unless the keys are speculative: a built-in may fail on a row that a guard
	// would have kept from it. Such rows are then tested against these conjuncts, pair by pair.
	Fallback []plan.Expr
}

// mostBounds are those of a box in three dimensions.
const mostBounds = 6

// CrowdedRows is how many rows must share the average row's key for a finer index to pay.
const CrowdedRows = 24

func (c Condition) mirror() Condition {
	c.BuildFilters, c.ProbeFilters = c.ProbeFilters, c.BuildFilters
	c.Equalities, c.Bounds = mirror(c.Equalities), mirror(c.Bounds)
	c.Choices = lo.Map(c.Choices, func(choice Condition, _ int) Condition { return choice.mirror() })
	if c.Finer != nil {
		c.Finer = new(c.Finer.mirror())
	}
	return c
}

func (c *Condition) strength() int { return (mostBounds+1)*len(c.Equalities) + len(c.Bounds) }

// Arrays returns, for the build side and the probe side, the array whose elements are its keys, or nil.
func (c *Condition) Arrays() (build, probe plan.Expr) {
	key, ok := lo.Find(c.Equalities, Comparison.isByElements)
	if !ok {
		return nil, nil
	}
	if plan.TypeOf(key.Build).Kind() == types.KindArray {
		return key.Build.(*plan.Call).Args[0], nil
	}
	return nil, key.Probe.(*plan.Call).Args[0]
}

// admits keeps an array's elements from another key that is nested, which would be copied for each.
func (c *Condition) admits(k Comparison) bool {
	keys := slices.Concat(c.Equalities, c.Bounds, []Comparison{k})
	nested := lo.CountBy(keys, func(e Comparison) bool { return e.ByElements || vec.LayoutOf(plan.TypeOf(e.Build)).IsNested() })
	return nested < 2 || !slices.ContainsFunc(keys, Comparison.isByElements)
}

// early returns what is computed for the rows of one side, before any are paired.
func (c *Condition) early() []plan.Expr {
	exprs := slices.Concat(c.BuildFilters, c.ProbeFilters)
	for _, key := range slices.Concat(c.Equalities, c.Bounds) {
		exprs = append(exprs, key.Build, key.Probe)
	}
	for _, choice := range c.Choices {
		exprs = append(exprs, choice.early()...)
	}
	return exprs
}

func (c *Condition) strategy() Strategy {
	switch {
	case len(c.Equalities) > 0:
		return HashJoin
	case len(c.Bounds) > 0:
		return RangeJoin
	case len(c.Choices) > 0:
		return OrJoin
	case c.Finer != nil:
		return c.Finer.strategy()
	}
	return NestedLoop
}

// A Comparison relates a value of the build side to one of the probe side.
type Comparison struct {
	Build, Probe plan.Expr
	NullSafe     bool // has an equality take NULL for a value, and an inclusive bound hold if either is NULL
	// ByElements says that one operand of an equality is a call of array_distinct, whose elements are the keys of its row.
	ByElements bool
	// A bound holds if the build value is the lesser, or else the greater, or if they are
	// equal and it is inclusive.
	Greater, Inclusive bool
	RuntimeFilter      int // that an equality's build values make, or 0
}

func (e Comparison) isHarmless() bool   { return plan.IsHarmless(e.Build) && plan.IsHarmless(e.Probe) }
func (e Comparison) isByElements() bool { return e.ByElements }
func (e Comparison) hasOneType() bool   { return plan.TypeOf(e.Build) == plan.TypeOf(e.Probe) }

func (e Comparison) mirror() Comparison {
	return Comparison{Build: e.Probe, Probe: e.Build, NullSafe: e.NullSafe, ByElements: e.ByElements, Greater: !e.Greater, Inclusive: e.Inclusive}
}

func mirror(all []Comparison) []Comparison {
	return lo.Map(all, func(e Comparison, _ int) Comparison { return e.mirror() })
}

var relations = map[string]Comparison{
	plan.Eq: {}, plan.EqNull: {NullSafe: true},
	plan.Lt: {}, plan.Le: {Inclusive: true}, plan.Gt: {Greater: true}, plan.Ge: {Greater: true, Inclusive: true},
}

// A splitter finds the keys in a join's conjuncts: for its index, for spilling, and for a shuffle.
type splitter struct {
	build     map[plan.ColumnID]int
	conjuncts []plan.Expr
	ids       *plan.Identities
	binder    *bind.Binder // nil unless keys may be speculative
	// guarded counts the last conjuncts, which an OR guards even if the side in hand tests no pair.
	guarded  int
	inChoice bool // whose index has one key for a row
}

func newSplitter(build plan.Operator, conjuncts []plan.Expr) *splitter {
	return &splitter{build: plan.Positions(build.Columns()), conjuncts: conjuncts, ids: new(plan.Identities)}
}

// careful finds the most that an index can answer. Filters and keys run on all the rows of
// their side, so those that follow a test of pairs must be harmless.
func (s *splitter) careful() Condition { return s.strongest(false) }

// best returns the condition that leaves the fewest pairs to try.
func (s *splitter) best() Condition {
	c := s.bold()
	if len(c.Residual) == 0 {
		return c
	}
	finer := s.split(true, adoptAny)
	choices, hasChoices := s.choices(finer)
	isWeak, mayRepeat := c.strength() < 2, lo.EveryBy(c.early(), isRepeatable)
	if hasChoices {
		finer = choices
	}
	switch {
	case !hasChoices && finer.strength() <= c.strength():
	case isWeak && !lo.EveryBy(finer.early(), isRepeatable): // user code runs ahead of an OR only where that pays
		return Condition{Residual: s.conjuncts, Finer: &finer}
	case isWeak:
		isSure := lo.EveryBy(finer.early(), plan.IsHarmless) && !slices.ContainsFunc(finer.Equalities, Comparison.isByElements)
		finer.Fallback = lo.Ternary(isSure, nil, s.conjuncts)
		return finer
	case mayRepeat:
		c.Finer = &finer
	}
	return c
}

func isRepeatable(e plan.Expr) bool { return !plan.HasUserCode(e) && !plan.IsVolatile(e) }

// bold tries built-ins all the same where care would leave little more than a nested
// loop, as in x BETWEEN t - 5 AND t + 5.
func (s *splitter) bold() Condition {
	careful := s.careful()
	if careful.strength() >= 2 {
		return careful
	}
	bold := s.strongest(true)
	if bold.strength() <= careful.strength() {
		return careful
	}
	bold.Fallback = s.conjuncts
	return bold
}

func (s *splitter) strongest(speculates bool) Condition {
	if c := s.split(speculates, adoptEquality); len(c.Equalities) > 0 {
		return c
	}
	return s.split(speculates, adoptAny)
}

func isEquality(name string) bool { return name == plan.Eq || name == plan.EqNull }

func adoptEquality(c *Condition, name string, found Comparison) bool {
	if isEquality(name) {
		c.Equalities = append(c.Equalities, found)
	}
	return isEquality(name)
}

func adoptAny(c *Condition, name string, found Comparison) bool {
	if isEquality(name) || len(c.Bounds) == mostBounds {
		return adoptEquality(c, name, found)
	}
	c.Bounds = append(c.Bounds, found)
	return true
}

// split offers each comparison that may be a key to adopt.
func (s *splitter) split(speculates bool, adopt func(c *Condition, name string, found Comparison) bool) (c Condition) {
	isGuarded, keys := false, map[int]bool{}
	mayRun := func(e plan.Expr) bool {
		return !plan.IsVolatile(e) && (!isGuarded || plan.IsHarmless(e) || speculates && !plan.HasUserCode(e) || keys[s.ids.Of(e)])
	}
	offer := func(k candidate) bool {
		if !mayRun(k.Build) || !mayRun(k.Probe) || k.ByElements && s.inChoice || !c.admits(k.Comparison) || !adopt(&c, k.name, k.Comparison) {
			return false
		}
		keys[s.ids.Of(k.Build)], keys[s.ids.Of(k.Probe)] = true, true
		return true
	}
	var withBounds []plan.Expr // the residual, if the index answers no bound
	for i, e := range s.conjuncts {
		isGuarded = isGuarded || i >= len(s.conjuncts)-s.guarded
		if onBuild, onProbe := s.reads(e); (!onBuild || !onProbe) && mayRun(e) {
			if !onProbe {
				c.BuildFilters = append(c.BuildFilters, e)
			}
			if !onBuild {
				c.ProbeFilters = append(c.ProbeFilters, e)
			}
			continue
		}
		bounds := len(c.Bounds)
		whole, isComparison := s.comparison(e)
		isAnswered := isComparison && offer(whole)
		if !isAnswered || len(c.Bounds) > bounds {
			withBounds = append(withBounds, e)
		}
		if !isAnswered {
			c.Residual = append(c.Residual, e)
		}
		if !isAnswered && speculates {
			for _, implied := range s.implied(e) {
				offer(implied)
			}
		}
		isGuarded = true
	}
	if len(c.Bounds) > 2 {
		c.Residual = withBounds
	}
	return c
}

func (s *splitter) reads(e plan.Expr) (build, probe bool) {
	for column := range plan.References(e) {
		_, isBuild := s.build[column.ID]
		build, probe = build || isBuild, probe || !isBuild
	}
	return build, probe
}

// A candidate is a comparison of the two sides, and so may be a key.
type candidate struct {
	name string
	Comparison
}

func (s *splitter) comparison(e plan.Expr) (candidate, bool) {
	call, isCall := e.(*plan.Call)
	if !isCall || !call.Bound.Func.Builtin || len(call.Args) != 2 {
		return candidate{}, false
	}
	return s.compare(call.Bound.Func.Name, call.Args[0], call.Args[1])
}

func (s *splitter) compare(name string, x, y plan.Expr) (k candidate, ok bool) {
	k.name = name
	k.Comparison, ok = relations[name]
	if !ok {
		return k, false
	}
	k.Build, k.Probe = x, y
	if onBuild, _ := s.reads(k.Build); !onBuild {
		k.Comparison = k.mirror()
	}
	onBuild, strays := s.reads(k.Build)
	alsoOnBuild, onProbe := s.reads(k.Probe)
	return k, onBuild && onProbe && !strays && !alsoOnBuild
}
