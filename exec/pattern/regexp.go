// Package pattern matches regular expressions and LIKE patterns against columns of text.
//
// Go's regexp defines the syntax and the meaning, but spends tens of nanoseconds a byte. So a pattern first runs on a
// small backtracking machine that crosses whole literals and runs of a class in one step. That machine has a budget
// linear in the text, and Go's engine takes over when it runs out, so no pattern is slow beyond a constant factor.
package pattern

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"floegate/exec/fault"
	"floegate/exec/simd"
)

// Regexp is a compiled expression in which a dot also matches a newline. It belongs to one goroutine.
type Regexp struct {
	tree *syntax.Regexp
	// start is nil if the machine cannot run the expression.
	start                 *step
	anchored, endAnchored bool
	// Every match contains one of required, if there are any. With onlyLiterals, that is also enough.
	required     [][]byte
	onlyLiterals bool
	machine      machine
	// run is set if the expression is nothing but one or more characters of that class.
	run *class
	// standard is Go's form of the expression, and afterByte the same after one byte of context.
	standard, afterByte *regexp.Regexp
}

// Compile parses an expression in RE2's syntax.
func Compile(expression string) (*Regexp, error) {
	tree, err := syntax.Parse(expression, syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, fault.CannotCompileRegexp.Errorf("cannot compile the regular expression: %w", err)
	}
	r := &Regexp{tree: tree, required: requiredTexts(tree)}
	r.onlyLiterals = r.required != nil && (plainLiteral(tree) != nil ||
		tree.Op == syntax.OpAlternate && !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return plainLiteral(part) == nil }))
	r.machine.groups = make([]int, 2*tree.MaxCap()+2)
	r.start = compile(tree.Simplify(), &step{op: accept})
	settleMarks(r.start)
	if r.start != nil {
		r.start.markOpeners(&r.machine.openers, map[*step]bool{})
	}
	if tree.Op == syntax.OpPlus && tree.Flags&syntax.NonGreedy == 0 {
		r.run = classOf(tree.Sub[0])
	}
	r.endAnchored = tree.Op == syntax.OpConcat && tree.Sub[len(tree.Sub)-1].Op == syntax.OpEndText
	r.anchored = r.start != nil && r.start.first().op == assert && r.start.first().condition == syntax.EmptyBeginText
	return r, nil
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return len(r.machine.groups)/2 - 1 }

// CoversText reports whether a match is sure to be the whole text.
func (r *Regexp) CoversText() bool { return r.anchored && r.endAnchored }

// Matches reports whether the expression matches anywhere in text.
func (r *Regexp) Matches(text []byte) bool { return r.Find(text, 0) != nil }

// Find returns the first match at or after from, as the start and end of the whole and then of each group, which are -1
// for a group that took no part. It returns nil if there is none. The next call overwrites the result.
func (r *Regexp) Find(text []byte, from int) []int {
	if r.run != nil {
		return r.findRun(text, from)
	}
	if r.anchored && from > 0 || !r.anchored && len(r.required) == 1 && (r.start == nil || r.start.first().op != literal) && simd.Index(text[from:], r.required[0]) < 0 {
		return nil
	}
	if r.start != nil && len(text) <= longestText {
		if r.machine.search(r.start, r.anchored, text, from) {
			return r.machine.groups
		} else if r.machine.budget >= 0 {
			return nil
		}
	}
	return r.findStandard(text, from)
}

func (r *Regexp) findRun(text []byte, at int) []int {
	for class := r.run; at < len(text); {
		size, member := 1, class.ascii[text[at]%utf8.RuneSelf]
		if text[at] >= utf8.RuneSelf {
			_, size = utf8.DecodeRune(text[at:])
			member = class.match(text[at:]) > 0
		}
		if member {
			r.machine.groups[0], r.machine.groups[1] = at, at+size+class.span(text[at+size:])
			return r.machine.groups
		}
		at += size
	}
	return nil
}

func (r *Regexp) findStandard(text []byte, from int) []int {
	if r.standard == nil {
		source := r.tree.String() // which takes a millisecond for a negated class
		r.standard, r.afterByte = regexp.MustCompile(source), regexp.MustCompile("(?s:.)("+source+")")
	}
	if from == 0 {
		return r.standard.FindSubmatchIndex(text)
	}
	groups := r.afterByte.FindSubmatchIndex(text[from-1:])
	if groups == nil {
		return nil
	}
	for i, offset := range groups {
		if offset >= 0 {
			groups[i] += from - 1
		}
	}
	return groups[2:]
}

// Group returns the text of a group of a match, 0 being the whole.
func Group(text []byte, match []int, group int) []byte {
	if match == nil || match[2*group] < 0 {
		return nil
	}
	return text[match[2*group]:match[2*group+1]]
}

func plainLiteral(tree *syntax.Regexp) []byte {
	if tree.Op != syntax.OpLiteral || tree.Flags&syntax.FoldCase != 0 {
		return nil
	}
	if text := []byte(string(tree.Rune)); !bytes.ContainsRune(text, '\ufffd') { // which also matches any invalid byte
		return text
	}
	return nil
}

// requiredTexts returns a few texts of which every match contains one, preferring long ones, or nil.
func requiredTexts(tree *syntax.Regexp) (best [][]byte) {
	const most = 8
	shortest := func(texts [][]byte) int {
		return len(slices.MinFunc(texts, func(x, y []byte) int { return len(x) - len(y) }))
	}
	if text := plainLiteral(tree); text != nil {
		return [][]byte{text}
	}
	for _, part := range tree.Sub {
		switch texts := requiredTexts(part); tree.Op {
		case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
			if texts != nil && (best == nil || shortest(texts) > shortest(best)) {
				best = texts
			}
		case syntax.OpAlternate:
			if best = append(best, texts...); texts == nil || len(best) > most {
				return nil
			}
		}
	}
	return best
}
