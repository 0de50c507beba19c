package plan

// Operators and special forms are calls of functions with these names, so a user
// may overload them. The rest of SQL's syntax lowers to the functions that Spark has
// for it: substring, position, overlay, extract('YEAR', x), btrim(s, chars),
// ltrim(chars, s), rtrim(chars, s), timestampadd('DAY', n, ts), timestampdiff('DAY', a, b),
// struct for (a, b), concat for ||, and coalesce, if, shiftleft and their kin.
//
// NOT LIKE, NOT IN, IS DISTINCT FROM and the like are Not of the plain form, and
// x BETWEEN a AND b is x >= a AND x <= b.
const (
	Plus      = "plus"
	Minus     = "minus" // with one argument too
	Multiply  = "multiply"
	Divide    = "divide"
	Div       = "div"
	Mod       = "mod"
	BitAnd    = "bitwise_and"
	BitOr     = "bitwise_or"
	BitXor    = "bitwise_xor"
	BitNot    = "bitwise_not"
	Eq        = "eq"
	Ne        = "ne"
	Lt        = "lt"
	Le        = "le"
	Gt        = "gt"
	Ge        = "ge"
	EqNull    = "equal_null" // <=>
	In        = "in"         // in(x, a, b, ...)
	IsNull    = "isnull"
	IsNotNull = "isnotnull"
	And       = "and" // two or more arguments; all but the first are lazy
	Or        = "or"  // likewise
	Not       = "not"
	Case      = "case" // case(when, then, ..., [else]); CASE x WHEN a compares with Eq
	Like      = "like" // like(s, pattern, [escape]); also ilike and rlike
	ILike     = "ilike"
	RLike     = "rlike"
	Cast      = "cast" // cast(x, NULL of the wanted type), the second being consumed
	TryCast   = "try_cast"
	Subscript = "subscript" // a[i] from 0, m[key], and s['field']
	GetField  = "get_field" // get_field(x, 'name'), of a struct, an array of structs or a map

	// RowPosition, which only the planner calls, numbers rows so that their order can be restored.
	RowPosition = "row_position"
	// Let, likewise, is let(x, y, (a, b) -> body). It computes each argument once, however often the body reads it.
	Let = "let"
	// AggregateAppend and AggregatePrepend, likewise, are aggregate with a step that only adds to that end of its state.
	AggregateAppend  = "aggregate_append"
	AggregatePrepend = "aggregate_prepend"
	// AggregateBlind, likewise, is aggregate with a step of built-ins that never tests or trims its state, and so may be tried ahead.
	AggregateBlind = "aggregate_blind"
)
