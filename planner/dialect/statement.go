package dialect

import (
	"slices"
	"strings"

	"floegate/exec/fault"
	"floegate/planner/ast"
)

// otherStatements start statements that ClickHouse has and floegate lacks.
var otherStatements = wordSet(`ALTER ATTACH BACKUP BEGIN CHECK COMMIT DELETE DETACH EXCHANGE GRANT MOVE OPTIMIZE
	RENAME REPLACE RESTORE REVOKE ROLLBACK TRUNCATE UNDROP UPDATE WATCH`)

func (p *parser) wholeStatement() ast.Statement {
	statement := p.statement()
	if p.err != nil {
		return nil
	}
	output := statement.Options()
	defer func() { output.Parameters = p.placeholders }()
	output.Settings = slices.Clone(finalSettings(statement))
	for p.at("SETTINGS") || p.at("FORMAT") && output.Format == "" {
		if p.advance().is("FORMAT") {
			output.Format = p.name()
		} else {
			output.Settings = append(output.Settings, p.settings()...)
		}
	}
	p.refuse("INTO", "OUTFILE")
	if p.at(";") {
		for p.accept(";") {
		}
		if p.peek().kind != endToken {
			p.fail(syntaxError(p.peek().pos, "only one statement is allowed"))
		}
	}
	return statement
}

// finalSettings returns the settings of a statement's last SELECT.
func finalSettings(statement ast.Statement) []ast.Setting {
	var query ast.Query
	switch statement := statement.(type) {
	case *ast.Explain:
		return finalSettings(statement.Statement)
	case *ast.QueryStatement:
		query = statement.Query
	case *ast.Insert:
		return slices.Concat(statement.Settings, finalSettings(&ast.QueryStatement{Query: statement.Query}))
	}
	for {
		switch last := query.(type) {
		case *ast.SetOperation:
			query = last.Right
		case *ast.Select:
			return last.Settings
		default:
			return nil
		}
	}
}

func (p *parser) statement() ast.Statement {
	switch first := p.peek(); {
	case first.isAny("SELECT", "WITH", "FROM", "("):
		return &ast.QueryStatement{Query: p.query()}
	case p.accept("INSERT", "INTO"):
		return p.insert()
	case p.accept("SET", "ROLE"):
		if !p.acceptAny("NONE", "DEFAULT", "ALL") { // which change nothing where there are no roles
			p.fail(fault.UnknownRole.Errorf("there is no such role: floegate has users and grants, and no roles"))
		}
		return &ast.Set{}
	case p.accept("SET"):
		return &ast.Set{Changes: p.settings()}
	case p.accept("USE"):
		if p.ahead(1).isName() {
			p.accept("DATABASE")
		}
		return &ast.Use{Database: p.name()}
	case p.acceptAny("DESCRIBE", "DESC"):
		return p.describe()
	case p.accept("EXPLAIN"):
		return p.explain()
	case p.accept("SHOW"):
		return p.show()
	case p.accept("EXISTS"):
		return &ast.Exists{Object: p.optionalKindObject()}
	case p.accept("KILL", "QUERY"):
		return p.killQuery()
	case p.accept("SYSTEM", "START", "SWARM", "MODE"):
		return &ast.SwarmMode{Start: true}
	case p.accept("SYSTEM", "STOP", "SWARM", "MODE"):
		return &ast.SwarmMode{}
	case first.is("CREATE"):
		return p.create()
	case p.accept("DROP"):
		return p.drop()
	case first.isAny("SYSTEM", "KILL"):
		p.unsupportedVariant(p.advance().keyword())
	case otherStatements[first.keyword()]:
		p.unsupported(first.keyword())
	default:
		p.expected("a statement")
	}
	return nil
}

// unsupportedVariant refuses a statement by its first two words.
func (p *parser) unsupportedVariant(verb string) {
	if p.peek().kind != wordToken {
		p.expected("a keyword after " + verb)
	}
	p.unsupported(verb + " " + p.peek().keyword())
}

func (p *parser) insert() *ast.Insert {
	insert := &ast.Insert{}
	if p.accept("TABLE"); !p.accept("FUNCTION") {
		p.unsupported("INSERT INTO a table; use INSERT INTO FUNCTION")
	}
	insert.Target = p.tableFunction()
	if p.accept("PARTITION", "BY") {
		insert.PartitionBy = p.plainExpression()
	}
	if p.at("(") && !p.queryAt(p.index+1) {
		insert.Columns = parenthesized(p, p.name)
	}
	if p.accept("SETTINGS") {
		insert.Settings = p.settings()
	}
	if p.peek().isAny("VALUES", "FORMAT") {
		p.unsupported("INSERT with inline data; use INSERT ... SELECT")
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) describe() *ast.Describe {
	if !p.endsExpression(1) {
		p.accept("TABLE")
	}
	if pos := p.peek().pos; p.peek().isAny("SELECT", "WITH") {
		return &ast.Describe{Table: &ast.TableSubquery{Position: pos, Query: p.query()}}
	}
	return &ast.Describe{Table: p.table()}
}

func (p *parser) explain() *ast.Explain {
	explain := &ast.Explain{}
	if p.accept("QUERY", "TREE") {
		explain.Kind = "QUERY TREE"
	} else if p.peek().isAny("PLAN", "PIPELINE", "ANALYZE", "AST", "SYNTAX", "ESTIMATE") {
		explain.Kind = p.advance().keyword()
	}
	if p.ahead(1).is("=") {
		explain.Flags = p.settings()
	}
	if p.accept("INSERT", "INTO") {
		explain.Statement = p.insert()
	} else {
		explain.Statement = &ast.QueryStatement{Query: p.query()}
	}
	return explain
}

func (p *parser) killQuery() *ast.KillQuery {
	p.refuse("ON", "CLUSTER")
	p.expect("WHERE")
	kill := &ast.KillQuery{Where: p.expression(), Sync: p.accept("SYNC"), Test: p.accept("TEST")}
	p.accept("ASYNC")
	return kill
}

var showKinds = map[string]ast.ShowKind{
	"DATABASES": ast.ShowDatabases, "SCHEMAS": ast.ShowDatabases, "TABLES": ast.ShowTables,
	"COLUMNS": ast.ShowColumns, "FIELDS": ast.ShowColumns, "CLUSTERS": ast.ShowClusters, "CLUSTER": ast.ShowCluster,
	"PROCESSLIST": ast.ShowProcesslist, "SETTINGS": ast.ShowSettings, "SETTING": ast.ShowSetting,
	"FUNCTIONS": ast.ShowFunctions, "GRANTS": ast.ShowGrants, "COLLECTIONS": ast.ShowNamedCollections,
}

func (p *parser) show() ast.Statement {
	if p.accept("CREATE") || p.peek().isAny("TABLE", "VIEW", "DATABASE") {
		return &ast.ShowCreate{Object: p.optionalKindObject()}
	}
	p.accept("EXTENDED")
	show := &ast.Show{Full: p.accept("FULL"), Changed: p.accept("CHANGED")}
	p.accept("NAMED")
	kind, known := acceptOneOf(p, showKinds)
	if show.Kind = kind; !known {
		p.unsupportedVariant("SHOW")
	}
	switch kind {
	case ast.ShowCluster, ast.ShowSetting:
		show.From.Name = p.nameOrString()
	case ast.ShowColumns:
		if !p.acceptAny("FROM", "IN") {
			p.expected("FROM")
		}
		show.From = p.tableName()
	}
	if (kind == ast.ShowTables || kind == ast.ShowColumns) && p.acceptAny("FROM", "IN") {
		show.From.Database = p.name()
	}
	for _, op := range operators[p.peek().keyword()] {
		if strings.HasSuffix(op.spelling[len(op.spelling)-1], "LIKE") && p.accept(op.spelling...) {
			show.Like, show.Pattern = op.function, p.stringValue()
		}
	}
	show.Where, show.Limit = p.clause("WHERE"), p.clause("LIMIT")
	return show
}
