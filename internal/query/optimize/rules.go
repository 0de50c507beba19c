package optimize

import "github.com/weft/weft/internal/query/plan"

// A rule rewrites a whole plan, and leaves its argument untouched.
type rule struct {
	name    string
	phase   phase
	rewrite func(*optimizer, plan.Operator) plan.Operator
}

// A phase says when a rule meets the query and each of its shared results.
type phase uint8

const (
	unnesting phase = iota // even if the optimizer is switched off
	filtering              // a shared result after its readers, who say which rows they need
	sharing                // next, once those rows have been noted
	ordering               // a shared result before its readers, who need its size
	trimming               // a shared result after its readers, who say which columns they need
)

// rules run once each, in this order.
var rules = []rule{
	{"lift subqueries", unnesting, (*optimizer).liftSubqueries},
	{"decorrelate", unnesting, (*optimizer).decorrelate},

	{"filter shared results", filtering, (*optimizer).filterShared},
	{"fold constants", filtering, (*optimizer).foldConstants},
	{"specialize folds", filtering, (*optimizer).specializeFolds},
	{"push filters", filtering, (*optimizer).pushFilters},

	{"share aggregates", sharing, (*optimizer).shareAggregates},

	{"recompute shared results", ordering, (*optimizer).recomputeShared},
	{"order joins", ordering, (*optimizer).orderJoins},
	{"deduplicate early", ordering, (*optimizer).deduplicateEarly},
	{"roll up", ordering, (*optimizer).rollUp},
	{"aggregate below joins", ordering, (*optimizer).aggregateBelowJoins},
	{"raise outer joins", ordering, (*optimizer).raiseOuterJoins},
	{"set window results aside", ordering, (*optimizer).setResultsAside},

	{"apply in sources", trimming, (*optimizer).applyInSources},
	{"prune columns", trimming, (*optimizer).pruneColumns},
	{"share sorts", trimming, (*optimizer).shareSorts},
	{"merge projections", trimming, (*optimizer).mergeProjections},
	{"use summaries", trimming, (*optimizer).useSummaries},
	{"push limits", trimming, (*optimizer).pushLimits},
	{"hint scans", trimming, (*optimizer).hintScans},
	{"share calls", trimming, (*optimizer).shareCalls},
	{"prune fields", trimming, (*optimizer).pruneFields},
}
