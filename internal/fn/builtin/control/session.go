package control

import (
	"github.com/weft/weft/internal/fn/builtin/factory"
	"github.com/weft/weft/internal/fn/builtin/scalar"
	"github.com/weft/weft/internal/query/plan"
	"github.com/weft/weft/types"
	"github.com/weft/weft/udf"
)

// Analysis puts the session's own user and database in place of these, if it has them.
func sessionFunctions() []udf.Function {
	return []udf.Function{
		factory.Scalar("current_user", "", scalar.Of(scalar.Constant(types.StringType, "anonymous")), udf.Aliases("user", "session_user"),
			udf.Doc("Returns the process's user, from $USER or $USERNAME. It is anonymous in a session that is restricted or may name no files."),
			udf.Example("current_user() <> ''", "true")),
		factory.Scalar("current_database", "", scalar.Of(scalar.Constant(types.StringType, plan.DefaultDatabase)), udf.Aliases("current_schema"),
			udf.Doc("Returns the database in use."), udf.Example("current_database()", "default")),
		factory.Scalar("current_catalog", "", scalar.Of(scalar.Constant(types.StringType, plan.DefaultCatalog)),
			udf.Doc("Returns the name of the session's own catalog."), udf.Example("current_catalog()", "spark_catalog")),
		factory.Scalar("version", "", scalar.Of(scalar.Constant(types.StringType, "4.1.2 weft")),
			udf.Doc("Returns the release of Spark whose SQL this is, and weft in place of a revision."), udf.Example("version()", "4.1.2 weft")),
	}
}
