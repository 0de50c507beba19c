package sql

import (
	"strings"

	"github.com/weft/weft/internal/base/fault"
	"github.com/weft/weft/internal/query/plan"
)

// A CreateTable makes a table that lasts for the session.
type CreateTable struct {
	Creation
	Columns     []plan.Slot
	PartitionBy []string  // which come last among its columns
	Query       plan.Node // gives the columns and the first rows; may be nil
	Like        bool      // it gives the columns alone
}

// An AddColumns widens a table.
type AddColumns struct {
	Table   string
	Columns []plan.Slot
}

// An Insert adds rows to a table, perhaps in place of others. TRUNCATE is one that has none.
type Insert struct {
	Table      string
	Rows       plan.Assign // without its slots
	Overwrites bool        // the partition that Rows.Given names, or else everything
	Replaces   plan.Expr   // the rows that meet it; may be nil
}

// An Export writes a query's rows to a folder.
type Export struct {
	Files
	Query plan.Node
}

// Files are those at a path, as USING and OPTIONS describe them.
type Files struct {
	Path, Format string
	Options      map[string]string // by name in lower case
	Columns      []plan.Slot       // nil if the files are to say
	Pos          fault.Pos
}

func (*CreateTable) statement() {}
func (*AddColumns) statement()  {}
func (*Insert) statement()      {}
func (*Export) statement()      {}

// slot reads a name and a type, and what may follow them.
func (p *parser) slot() plan.Slot {
	s := plan.Slot{Name: p.columnName(), Type: p.dataType()}
	for {
		switch {
		case p.accept("NOT", "NULL"):
			s.NotNull = true
		case p.accept("DEFAULT"):
			s.Default = p.expr()
		case p.is("COLLATE"), p.is("GENERATED"), p.is("PRIMARY"), p.is("UNIQUE"), p.is("CHECK"), p.is("REFERENCES"), p.is("CONSTRAINT"):
			p.unsupported(p.peek().key)
		case p.comment() == nil:
			return s
		}
	}
}

// slots reads some in brackets. A name that is repeated is an error of the given condition.
func (p *parser) slots(ifRepeated string) []plan.Slot {
	seen := map[string]bool{}
	slot := columns(p, p.slot)
	return bracketed(p, func() plan.Slot {
		pos, s := p.pos(), slot()
		if seen[strings.ToLower(s.Name)] {
			p.fail(pos, ifRepeated, "the name %s is given twice", quote(s.Name))
		}
		seen[strings.ToLower(s.Name)] = true
		return s
	})
}

func (p *parser) format() string { return strings.ToLower(p.fullName("a format")) }

func (p *parser) createTable(c Creation) Statement {
	t, files := &CreateTable{Creation: c}, Files{Pos: p.pos(), Format: "parquet"}
	p.begun = t
	switch {
	case p.accept("LIKE"):
		t.Query, t.Like = p.relation(), true
	case p.is("(") && !p.isSubquery():
		t.Columns = p.slots("COLUMN_ALREADY_EXISTS")
	}
	for p.tableClause(t, &files) {
		p.grow()
	}
	if !t.Like && (p.accept("AS") || !p.peek().ends()) {
		t.Query = p.query()
	}
	switch isExternal := files.Path != "" || files.Options["path"] != ""; {
	case isExternal && t.Query != nil:
		p.fail(files.Pos, "UNSUPPORTED_FEATURE", "a table with a location is only read; write the files with INSERT OVERWRITE DIRECTORY")
	case isExternal:
		files.Columns = t.Columns
		return &CreateView{Creation: c, Node: p.openAs(files), IsTable: true}
	case (t.Query == nil) == (t.Columns == nil):
		p.fail(files.Pos, "INVALID_SQL_SYNTAX", "a table takes its columns either from a list or from a query")
	}
	return t
}

// tableClause reports whether it has read one. Most are about files, which a session's table lacks.
func (p *parser) tableClause(t *CreateTable, files *Files) bool {
	switch {
	case p.accept("USING"), p.accept("STORED", "AS"):
		files.Format = p.format()
	case p.is("OPTIONS"):
		files.Options = p.properties("OPTIONS")
	case p.accept("LOCATION"):
		files.Path = p.joinedText()
	case p.accept("PARTITIONED", "BY"):
		t.PartitionBy = bracketed(p, func() string {
			if after := p.ahead(1).key; after == "," || after == ")" {
				return p.columnName()
			}
			t.Columns = append(t.Columns, p.slot())
			return t.Columns[len(t.Columns)-1].Name
		})
	case p.accept("CLUSTER", "BY"):
		p.names()
	case p.accept("CLUSTERED", "BY"):
		p.names()
		if p.accept("SORTED", "BY") {
			bracketed(p, p.sortKey)
		}
		p.expect("INTO")
		p.value()
		p.expect("BUCKETS")
	default:
		return p.comment() != nil || p.properties("TBLPROPERTIES") != nil
	}
	return true
}

func (p *parser) openAs(files Files) plan.Node {
	p.takePath(&files)
	if p.params.OpenAs == nil {
		p.refuseFile(files.Pos)
	}
	return p.params.OpenAs(files)
}

// takePath moves the path out of the options, if it is there.
func (p *parser) takePath(files *Files) {
	if (files.Path == "") == (files.Options["path"] == "") {
		p.fail(files.Pos, "INVALID_SQL_SYNTAX", "files need one path, as in OPTIONS (path 'data/orders')")
	}
	files.Path += files.Options["path"]
	delete(files.Options, "path")
}

var fileFormats = setOf(`PARQUET CSV JSON ARROW DELTA`)

// isFileName reports whether a table such as parquet.`data/orders` is next.
func (p *parser) isFileName() bool {
	return p.params.OpenAs != nil && fileFormats[p.peek().key] && p.ahead(1).key == "." && p.ahead(2).kind == quotedToken
}

func (p *parser) fileName() plan.Node {
	files := Files{Pos: p.pos(), Format: strings.ToLower(p.next().key)}
	p.next()
	files.Path = p.name("a path")
	return &plan.Named{Input: p.openAs(files), Name: FileTableName(files.Path), Pos: files.Pos}
}

// insert reads a statement whose WITH clause, unless nil, came first.
func (p *parser) insert(with *plan.With) Statement {
	return p.insertOf(func() plan.Node { return within(with, p.query()) })
}

func (p *parser) insertOf(query func() plan.Node) Statement {
	in := &Insert{Rows: plan.Assign{Pos: p.pos()}}
	p.begun = in
	p.expect("INSERT")
	in.Overwrites = p.accept("OVERWRITE")
	if in.Overwrites && p.isDirectory() {
		return &Export{p.directory(), query()}
	}
	if !in.Overwrites {
		p.expect("INTO")
	}
	if p.ahead(1).isName() {
		p.accept("TABLE")
	}
	in.Table, in.Rows.Given = p.fullName("a table"), p.partition()
	switch {
	case p.accept("BY", "NAME"):
		in.Rows.ByName = true
	case p.is("(") && !p.isSubquery():
		in.Rows.Names = p.names()
	}
	if !in.Overwrites && p.accept("REPLACE", "WHERE") {
		in.Replaces = p.expr()
	}
	in.Rows.Input = query()
	return in
}

// partition reads PARTITION (a = 1, b), if that is next, and returns the values that it gives.
func (p *parser) partition() (given []*plan.Alias) {
	if !p.accept("PARTITION") {
		return nil
	}
	bracketed(p, func() bool {
		name := p.columnName()
		if p.accept("=") {
			given = append(given, &plan.Alias{Expr: p.value(), Names: []string{name}})
		}
		return true
	})
	return given
}

func (p *parser) isDirectory() bool {
	after := p.ahead(1)
	return p.is("LOCAL", "DIRECTORY") || p.is("DIRECTORY") && (!after.isName() && after.key != "(" && after.key != "." || after.key == "USING")
}

func (p *parser) directory() Files {
	files := Files{Pos: p.pos()}
	p.accept("LOCAL")
	p.expect("DIRECTORY")
	if !p.is("USING") {
		files.Path = p.joinedText()
	}
	if !p.accept("STORED", "AS") {
		p.expect("USING")
	}
	files.Format, files.Options = p.format(), p.properties("OPTIONS")
	p.takePath(&files)
	return files
}

func (p *parser) truncate() Statement {
	in := &Insert{Overwrites: true, Rows: plan.Assign{Pos: p.pos()}}
	p.begun = in
	p.expect("TRUNCATE", "TABLE")
	in.Table, in.Rows.Given = p.fullName("a table"), p.partition()
	return in
}
