package parquet

import (
	"fmt"
	"strconv"

	"floegate/exec/fault"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/tablefuncs/schema"
)

// Projection reads one of a table's columns from one file.
type Projection struct {
	// Signature is equal for two projections of a file only if they give the same values.
	Signature string

	file   *File
	root   *part
	leaves []*leaf
}

// part is a field of the table, tied to the file.
type part struct {
	field    *schema.Field
	node     *node // nil if the file lacks the field
	children []*part
	// leaf is the position, among the projection's leaves, of this one or of the first below.
	leaf int
}

// leaf is a leaf of the file with the way to its type in the table.
type leaf struct {
	*node
	conversion
	// keepsLevels is set if rows cannot be assembled from the values alone.
	keepsLevels bool
}

// Project finds a column in the file. It returns nil if the file lacks it.
func (f *File) Project(q *query.Context, field *schema.Field) (*Projection, error) {
	at := field.Find(f.root.labels)
	if at < 0 || f.root.children[at].firstLeaf() == nil {
		return nil, nil
	}
	p := &Projection{file: f}
	var err error
	if p.root, err = p.bind(q, field, f.root.children[at]); err != nil {
		return nil, fmt.Errorf("column %s: %w", field.Name, err)
	}
	p.Signature += field.Type.String()
	return p, nil
}

func (p *Projection) bind(q *query.Context, field *schema.Field, n *node) (*part, error) {
	bound := &part{field: field, node: n, leaf: len(p.leaves)}
	switch {
	case n == nil || n.firstLeaf() == nil:
		bound.node = nil
		p.Signature += strconv.Quote(string(field.Missing().AppendKey(nil, 0)))
		return bound, nil
	case n.kind == types.Nothing && !field.Type.IsContainer():
		return bound, p.addLeaf(q, n, field)
	case n.kind != field.Type.Kind:
		return nil, fault.TypeMismatch.Errorf("the file's %s cannot be read as %s", n.field(false).Type, field.Type)
	}
	needsLevels := false
	for i, child := range field.Fields {
		if n.kind == types.Tuple && child.Name != "" {
			i = child.Find(n.labels)
		}
		var stored *node
		if 0 <= i && i < len(n.children) {
			stored = n.children[i]
		}
		boundChild, err := p.bind(q, child, stored)
		if err != nil {
			return nil, err
		}
		bound.children = append(bound.children, boundChild)
		needsLevels = needsLevels || stored == nil && child.Default != nil
	}
	if len(p.leaves) == bound.leaf { // none of the fields is left, but any leaf tells how many rows there are
		first := p.file.smallestLeaf(n)
		if err := p.addLeaf(q, first, first.field(true)); err != nil {
			return nil, err
		}
	}
	if needsLevels || n.kind != types.Tuple {
		p.leaves[bound.leaf].keepsLevels = true
	}
	return bound, nil
}

// smallestLeaf judges by the first row group.
func (f *File) smallestLeaf(n *node) *node {
	smallest := n.firstLeaf()
	for _, child := range n.children {
		if leaf := f.smallestLeaf(child); leaf != nil && len(f.Groups) > 0 && f.Groups[0].chunks[leaf.leaf].extent.Size < f.Groups[0].chunks[smallest.leaf].extent.Size {
			smallest = leaf
		}
	}
	return smallest
}

func (p *Projection) addLeaf(q *query.Context, n *node, field *schema.Field) error {
	conversion, err := newConversion(q, n.element, field)
	p.leaves = append(p.leaves, &leaf{node: n, conversion: conversion, keepsLevels: n.levels.repetition > 0})
	p.Signature += strconv.Itoa(n.leaf) + conversion.signature + ","
	return err
}

// Serves reports whether the projection, which may be nil, is of that very field and depends on no query.
func (p *Projection) Serves(field *schema.Field) bool {
	return p != nil && p.root.field == field && field.Declared
}

// Repeated reports whether the column holds lists, whose rows are cheap to read only in order.
func (p *Projection) Repeated() bool {
	for _, l := range p.leaves {
		if l.levels.repetition > 0 {
			return true
		}
	}
	return false
}

// Sizes returns the column's bytes in a row group, as stored and once decompressed.
func (p *Projection) Sizes(group int) (stored, decompressed int64) {
	for _, l := range p.leaves {
		c := &p.file.Groups[group].chunks[l.leaf]
		stored, decompressed = stored+c.extent.Size, decompressed+max(c.Meta.UncompressedSize, 0)
	}
	return stored, decompressed
}

// scalar returns the projection's leaf if the column is no container, or else nil.
func (p *Projection) scalar() *leaf {
	if p.root.field.Type.IsContainer() {
		return nil
	}
	return p.leaves[0]
}
