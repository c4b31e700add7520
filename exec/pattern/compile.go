package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

type opcode uint8

const (
	accept  opcode = iota
	literal        // text
	one            // a character of class
	run            // as many characters of class as let the rest match
	sweep          // a run that never needs to give any back
	maybe          // a character of class if there is one, which likewise is never given back
	fork           // next, or else other
	mark           // record the position in slot
	keep           // a mark that every match passes, and so needs no undoing
	assert         // condition
)

// step is a node of the machine's graph.
type step struct {
	op          opcode
	condition   syntax.EmptyOp
	slot        int
	text        []byte
	word        uint64 // the first bytes of text
	class       *class
	next, other *step
}

// first skips the steps that only record a position.
func (s *step) first() *step {
	for s.op == mark || s.op == keep {
		s = s.next
	}
	return s
}

var conditions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

// compile returns the steps that match a simplified tree and then go on to next, or nil if it cannot.
func compile(tree *syntax.Regexp, next *step) *step {
	if next == nil {
		return nil
	}
	if text := plainLiteral(tree); text != nil {
		var first [8]byte
		copy(first[:], text)
		return &step{op: literal, text: text, word: binary.LittleEndian.Uint64(first[:]), next: next}
	}
	if class := classOf(tree); class != nil {
		return &step{op: one, class: class, next: next}
	}
	if condition, found := conditions[tree.Op]; found {
		return &step{op: assert, condition: condition, next: next}
	}
	switch tree.Op {
	case syntax.OpEmptyMatch:
		return next
	case syntax.OpLiteral:
		for _, r := range slices.Backward(tree.Rune) {
			next = &step{op: one, class: literalClass(r, tree.Flags), next: next}
		}
		return next
	case syntax.OpConcat:
		for _, part := range slices.Backward(tree.Sub) {
			next = compile(part, next)
		}
		return next
	case syntax.OpCapture:
		if body := compile(tree.Sub[0], &step{op: mark, slot: 2*tree.Cap + 1, next: next}); body != nil {
			return &step{op: mark, slot: 2 * tree.Cap, next: body}
		}
	case syntax.OpAlternate:
		choices := compile(tree.Sub[len(tree.Sub)-1], next)
		for _, part := range slices.Backward(tree.Sub[:len(tree.Sub)-1]) {
			choices = newFork(compile(part, next), choices, 0)
		}
		return choices
	case syntax.OpQuest:
		if class := classOf(tree.Sub[0]); class != nil && class.endsBefore(next) {
			return &step{op: maybe, class: class, next: next}
		}
		return newFork(compile(tree.Sub[0], next), next, tree.Flags)
	case syntax.OpStar, syntax.OpPlus:
		return compileLoop(tree, next)
	}
	return nil
}

// markOpeners marks every byte at which a match from this step could start.
func (s *step) markOpeners(openers *[256]bool, visited map[*step]bool) {
	for ; s != nil && !visited[s]; s = s.next {
		visited[s] = true
		for b := 0; b < len(openers) && (s.class != nil || s.op == accept); b++ {
			openers[b] = openers[b] || s.op == accept || b >= utf8.RuneSelf || s.class.ascii[b]
		}
		switch s.op {
		case literal:
			openers[s.text[0]] = true
			return
		case one:
			return
		case fork:
			s.other.markOpeners(openers, visited)
		}
	}
}

// settleMarks turns the marks before the first choice into keeps.
func settleMarks(s *step) {
	for ; s != nil && s.op != fork; s = s.next {
		if s.op == mark {
			s.op = keep
		}
	}
}

func newFork(preferred, other *step, flags syntax.Flags) *step {
	if preferred == nil || other == nil {
		return nil
	} else if flags&syntax.NonGreedy != 0 {
		preferred, other = other, preferred
	}
	return &step{op: fork, next: preferred, other: other}
}

func compileLoop(tree *syntax.Regexp, next *step) *step {
	loop := &step{op: fork} // for now
	body := compile(tree.Sub[0], loop)
	switch {
	case body == nil || canBeEmpty(tree.Sub[0]):
		return nil
	case classOf(tree.Sub[0]) != nil && (classOf(tree.Sub[0]).endsBefore(next) || next.first().op == accept && tree.Flags&syntax.NonGreedy == 0):
		*loop = step{op: sweep, class: classOf(tree.Sub[0]), next: next}
	case classOf(tree.Sub[0]) != nil && tree.Flags&syntax.NonGreedy == 0:
		*loop = step{op: run, class: classOf(tree.Sub[0]), next: next}
	default:
		*loop = *newFork(body, next, tree.Flags)
		body = newFork(body, &step{op: one, class: newClass()}, 0) // a dead end, to show settleMarks where the loop begins
	}
	if tree.Op == syntax.OpPlus {
		return body
	}
	return loop
}

func canBeEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !canBeEmpty(part) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, canBeEmpty)
	}
	return true
}

// class is a set of characters.
type class struct {
	ascii [utf8.RuneSelf]bool
	// ranges holds the first and last character of each range.
	ranges []rune
	// excluded lists the characters outside the class if they are all ASCII, and is otherwise nil.
	excluded []byte
}

// endsBefore reports whether what follows cannot start at a character of the class.
func (c *class) endsBefore(next *step) bool {
	next = next.first()
	return next.op == literal && next.text[0] < utf8.RuneSelf && !c.ascii[next.text[0]] ||
		next.op == assert && next.condition == syntax.EmptyEndText
}

func classOf(tree *syntax.Regexp) *class {
	switch {
	case tree.Op == syntax.OpCharClass:
		return newClass(tree.Rune...)
	case tree.Op == syntax.OpAnyChar:
		return newClass(0, unicode.MaxRune)
	case tree.Op == syntax.OpAnyCharNotNL:
		return newClass(0, '\n'-1, '\n'+1, unicode.MaxRune)
	case tree.Op == syntax.OpLiteral && len(tree.Rune) == 1:
		return literalClass(tree.Rune[0], tree.Flags)
	}
	return nil
}

func literalClass(r rune, flags syntax.Flags) *class {
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); other != r && flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	return newClass(ranges...)
}

func newClass(ranges ...rune) *class {
	c := &class{ranges: ranges}
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1] && r < utf8.RuneSelf; r++ {
			c.ascii[r] = true
		}
		if pair[0] <= utf8.RuneSelf && pair[1] == unicode.MaxRune {
			c.excluded = []byte{}
		}
	}
	for b, member := range c.ascii {
		if !member && c.excluded != nil {
			c.excluded = append(c.excluded, byte(b))
		}
	}
	return c
}
