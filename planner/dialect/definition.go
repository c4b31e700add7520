package dialect

import "floegate/planner/ast"

var objectKinds = map[string]ast.ObjectKind{"TABLE": ast.TableObject, "VIEW": ast.ViewObject, "DATABASE": ast.DatabaseObject}

func (p *parser) objectKind() (ast.ObjectKind, bool) {
	if p.accept("NAMED", "COLLECTION") {
		return ast.NamedCollectionObject, true
	}
	return acceptOneOf(p, objectKinds)
}

func (p *parser) object(kind ast.ObjectKind) ast.Object {
	defer p.refuse("ON", "CLUSTER")
	if kind == ast.DatabaseObject || kind == ast.NamedCollectionObject {
		return ast.Object{Kind: kind, TableName: ast.TableName{Name: p.name()}}
	}
	return ast.Object{Kind: kind, TableName: p.tableName()}
}

// optionalKindObject reads an object that is a table unless it says otherwise.
func (p *parser) optionalKindObject() ast.Object {
	kind := ast.TableObject
	if !p.endsExpression(1) {
		kind, _ = p.objectKind()
	}
	return p.object(kind)
}

func (p *parser) drop() *ast.Drop {
	kind, known := p.objectKind()
	if !known {
		p.unsupportedVariant("DROP")
	}
	drop := &ast.Drop{IfExists: p.accept("IF", "EXISTS"), Object: p.object(kind)}
	if !p.accept("SYNC") {
		p.accept("NO", "DELAY")
	}
	return drop
}

func (p *parser) create() *ast.Create {
	first := p.advance()
	create := &ast.Create{OrReplace: p.accept("OR", "REPLACE")}
	kind, known := p.objectKind()
	if !known {
		p.unsupportedVariant("CREATE")
	}
	create.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	create.Object = p.object(kind)
	if p.at("(") && (kind == ast.TableObject || kind == ast.ViewObject) {
		create.Columns = parenthesized(p, p.columnDefinition)
	}
	switch kind {
	case ast.NamedCollectionObject:
		p.expect("AS")
		create.Entries = commaSeparated(p, p.collectionEntry)
	case ast.ViewObject:
		p.expect("AS")
		start := p.peek()
		create.Query = p.query()
		create.QueryText = p.textSince(start)
	case ast.TableObject:
		p.tableSource(create)
	case ast.DatabaseObject:
		create.Engine = p.engine()
	}
	if p.accept("COMMENT") {
		create.Comment = p.stringValue()
	}
	create.Text = p.textSince(first)
	return create
}

func (p *parser) tableSource(create *ast.Create) {
	if p.at("AS") && p.ahead(2).is("(") && !p.queryAt(p.index+1) {
		p.advance()
		create.Engine, create.AsFunction = p.tableFunction(), true
		return
	}
	create.Engine = p.engine()
	if p.at("AS") {
		p.unsupported("CREATE TABLE ... AS a query or a table")
	} else if create.Engine == nil {
		p.unsupported("CREATE TABLE without ENGINE")
	}
}

func (p *parser) engine() *ast.TableFunction {
	if !p.accept("ENGINE") {
		return nil
	}
	p.accept("=")
	engine := p.tableFunction()
	p.refuse("PARTITION", "BY")
	p.refuse("ORDER", "BY")
	p.refuse("PRIMARY", "KEY")
	if p.accept("SETTINGS") {
		engine.Settings = append(engine.Settings, p.settings()...)
	}
	return engine
}

func (p *parser) columnDefinition() ast.ColumnDefinition {
	column := ast.ColumnDefinition{Name: p.name()}
	if p.peek().isName() {
		column.Type = p.typeName()
	}
	if !p.accept("NOT", "NULL") && p.accept("NULL") {
		column.Type = "Nullable(" + column.Type + ")"
	}
	if p.peek().isAny("DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL", "CODEC", "TTL", "COMMENT") {
		p.unsupported("a column's " + p.peek().keyword())
	}
	return column
}

func (p *parser) collectionEntry() ast.CollectionEntry {
	entry := ast.CollectionEntry{Key: p.name()}
	p.expect("=")
	entry.Value = p.literal()
	if p.accept("OVERRIDABLE") {
		entry.Overridable = new(true)
	} else if p.accept("NOT", "OVERRIDABLE") {
		entry.Overridable = new(false)
	}
	return entry
}
