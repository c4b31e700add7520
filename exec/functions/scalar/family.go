// Package scalar is what the families of scalar functions are written with.
//
// A family adds a function with a signature, which checks the arguments and documents them, and a Binder. The binder
// looks at the Call and returns one of this package's loops around the operation on one value, a kernel of its own for
// a whole block, or a Term made of other functions.
package scalar

import (
	"slices"
	"strings"

	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/types"
	"floegate/exec/vector"
)

// Bound is a function specialised for its arguments.
type Bound = functions.Bound

// Binder specialises a function. It reports errors through the Call.
type Binder func(c *Call) Bound

// Option sets a property of a registry entry.
type Option func(*functions.Function)

// AnyCase makes a function's names match in any letter case.
func AnyCase(f *functions.Function) { f.AnyCase = true }

// SeesNulls lets NULL arguments reach the function.
func SeesNulls(f *functions.Function) { f.SeesNulls = true }

// PerNode marks a function whose result depends on the node.
func PerNode(f *functions.Function) { f.Volatility = functions.PerNode }

// Volatile marks a function that is computed anew for each row.
func Volatile(f *functions.Function) { f.Volatility = functions.PerRow }

// Family is a group of functions in the reference.
type Family string

// Add registers a function. Its name and aliases are separated by spaces.
//
// A signature lists parameters with commas. Each is one or more of the classes below joined by "|", after an optional
// "const ", and before "?" if it may be left out or "..." if any number may be given. A first parameter of "lambda"
// or "lambda?" takes a lambda.
func (family Family) Add(names, signature, doc string, bind Binder, options ...Option) {
	spellings := strings.Fields(names)
	entry := functions.Function{Name: spellings[0], Aliases: spellings[1:], Signature: signature, Doc: doc}
	params := parseSignature(signature)
	for _, param := range params {
		entry.MaxArgs++
		if param.repeated {
			entry.MaxArgs = functions.Many
		} else if !param.optional {
			entry.MinArgs++
		}
	}
	entry.TakesLambda = strings.HasPrefix(signature, "lambda")
	for _, option := range options {
		option(&entry)
	}
	entry.Bind = func(q *query.Context, args []functions.Arg) (Bound, error) {
		c := &Call{Query: q, Args: args}
		bound, settled := c.match(params, entry.SeesNulls)
		if !settled {
			bound = bind(c)
		}
		return bound, c.takeError()
	}
	functions.Register(string(family), entry)
}

type class struct {
	accepts func(*types.Type) bool
	// convert, if set, is the type in which the function receives the argument.
	convert   *types.Type
	container bool
}

func ofKind(kind types.Kind) class {
	return class{accepts: func(t *types.Type) bool { return t.Kind == kind }, container: kind >= types.Array}
}

var classes = map[string]class{
	"any":      {accepts: func(*types.Type) bool { return true }},
	"lambda":   ofKind(types.Array),
	"integer":  {accepts: (*types.Type).IsInteger},
	"float":    {accepts: (*types.Type).IsFloat},
	"decimal":  ofKind(types.Decimal),
	"number":   {accepts: (*types.Type).IsNumber},
	"Int64":    {accepts: (*types.Type).IsNumber, convert: Int64},
	"Float64":  {accepts: (*types.Type).IsNumber, convert: Float64},
	"string":   {accepts: (*types.Type).IsString},
	"enum":     {accepts: (*types.Type).IsEnum, convert: String},
	"date":     {accepts: (*types.Type).IsDate},
	"datetime": {accepts: (*types.Type).IsDateTime},
	"interval": ofKind(types.Interval),
	"array":    ofKind(types.Array),
	"tuple":    ofKind(types.Tuple),
	"map":      ofKind(types.Map),
	"UUID":     ofKind(types.UUID),
	"IPv4":     ofKind(types.IPv4),
	"IPv6":     ofKind(types.IPv6),
	"strings": {accepts: func(t *types.Type) bool {
		return t.Kind == types.Array && (t.Elem().IsString() || t.Elem().Kind == types.Nothing)
	}, convert: types.ArrayOf(String)},
}

type parameter struct {
	classes                              []class
	constant, optional, repeated, lambda bool
}

func parseSignature(signature string) (params []parameter) {
	if signature == "" {
		return nil
	}
	for text := range strings.SplitSeq(signature, ", ") {
		var param parameter
		text, param.constant = strings.CutPrefix(text, "const ")
		text, param.optional = strings.CutSuffix(text, "?")
		text, param.repeated = strings.CutSuffix(text, "...")
		param.lambda = text == "lambda"
		for name := range strings.SplitSeq(text, "|") {
			if classes[name].accepts == nil {
				panic("unknown class in signature: " + signature)
			}
			param.classes = append(param.classes, classes[name])
		}
		params = append(params, param)
	}
	return params
}

// match checks the arguments. It settles the call itself if they are wrong, need converting, or cannot have values.
func (c *Call) match(params []parameter, seesNulls bool) (_ Bound, settled bool) {
	if len(params) > 0 && params[0].lambda && !c.Args[0].Lambda {
		if params = params[1:]; len(c.Args) > 1 && len(params) > 0 && params[len(params)-1].repeated && !params[0].constant {
			return c.Illegal(0), true
		}
	}
	convert := make([]*types.Type, len(c.Args))
	for i, arg := range c.Args {
		param := params[min(i, len(params)-1)]
		if arg.Type.Kind == types.Nothing {
			if seesNulls && slices.ContainsFunc(param.classes, func(class class) bool { return class.container }) {
				return Bound{Constant: vector.Default(types.Null)}, true
			} else if seesNulls {
				continue
			}
			nothing := types.Of(types.Nothing) // the element of an empty array
			return c.Block(nothing, func(a *vector.Arena, _ Args, rows int) *vector.Vector { return vector.New(a, nothing, rows) }), true
		}
		at := slices.IndexFunc(param.classes, func(class class) bool { return class.accepts(arg.Type) })
		if at < 0 {
			return c.Illegal(i), true
		}
		if param.constant && c.Const(i) == nil {
			return Bound{}, true
		}
		convert[i] = param.classes[at].convert
	}
	return c.Convert(convert...)
}
