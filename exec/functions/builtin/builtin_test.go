package builtin_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"floegate/exec/aggregates"
	"floegate/exec/expr"
	"floegate/exec/fault"
	"floegate/exec/functions"
	"floegate/exec/query"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
)

const rows = 4

// samples holds a type and four values, a column a line.
const samples = `UInt8 = 0; 1; 3; 255
Int8 = -128; -1; 0; 2
Int64 = -9223372036854775808; -2; 5; 9223372036854775807
UInt64 = 0; 2; 1000; 18446744073709551615
Nullable(Int32) = NULL; 0; 2; -7
Bool = true; false; true; false
Float64 = nan; -inf; 0.5; 1e300
Float32 = 0; -1.5; 2; 3
Decimal(9, 2) = 0; 1.25; -9999999.99; 3
Decimal(38, 10) = 0; -0.5; 9999999999999999999999999999; 1
String = ''; 'a'; 'é,b c\xff'; 'http://www.a.org:80/p?x=1#f'
String = 'day'; 'UTC'; 'Array(Int8)'; '2026-03-08 10:00:00'
String = '{"a":[1,"x"]}'; '(a)|%Y'; '$.a[0]'; 'sum'
Nullable(String) = NULL; ''; '12'; 'a'
FixedString(2) = 'ab'; 'a'; ''; '1'
Date = '1970-01-01'; '2024-02-29'; '2149-06-06'; '2026-03-08'
Date32 = '1900-01-01'; '1969-12-31'; '2299-12-31'; '2026-03-08'
DateTime('America/New_York') = '1970-01-01 00:00:00'; '2026-03-08 03:00:00'; '2026-11-01 01:30:00'; '2106-01-01 00:00:00'
Nullable(DateTime64(6)) = NULL; '1900-01-01 00:00:00.5'; '2026-03-08 03:00:00'; '2299-12-31 23:59:59'
IntervalMonth = 0; 1; -5; 100000
UUID = '00000000-0000-0000-0000-000000000000'; '00112233-4455-6677-8899-aabbccddeeff'; '00112233-4455-6677-8899-aabbccddeeff'; 'ffffffff-0000-0000-0000-000000000000'
IPv4 = '0.0.0.0'; '1.2.3.4'; '255.255.255.255'; '10.0.0.1'
Enum8('a' = 1, 'b' = -2) = 'a'; 'b'; 'a'; 'a'
Array(Int16) = []; [1]; [3,-1,3]; [0,0]
Array(Nullable(String)) = []; [NULL]; ['a','','a']; ['b',NULL]
Array(Array(Float64)) = []; [[]]; [[1],[nan],[]]; [[2,3],[4]]
Array(Nothing) = []; []; []; []
Tuple(a Int8, b Nullable(Float64)) = (0,NULL); (1,2); (-1,0); (1,2)
Map(String, Int32) = {}; {'a':1}; {'a':1,'a':2,'':0}; {'b':1,'c':-1}
Nullable(Nothing) = NULL; NULL; NULL; NULL`

func sampleColumns(t *testing.T) (columns []*vector.Vector) {
	for line := range strings.SplitSeq(samples, "\n") {
		at := strings.LastIndex(line, " = ")
		b := vector.NewBuilder(types.MustParse(line[:at]), nil)
		for value := range strings.SplitSeq(line[at+len(" = "):], "; ") {
			if err := text.NewParser(b.Type(), text.Quoted, text.Options{})(b, []byte(value)); err != nil {
				t.Fatal(line, err)
			}
		}
		columns = append(columns, b.Vector())
	}
	return columns
}

// evaluate calls a function on columns. Those marked constant give it the value in that row instead.
func evaluate(q *query.Context, name string, args []*vector.Vector, constant []bool, row int) (values []string, err error) {
	defer fault.Recover(&err)
	var columns []expr.Column
	var exprs []*expr.Expr
	for i, arg := range args {
		columns = append(columns, expr.Column{ID: expr.ID(i + 1), Type: arg.Type})
		if exprs = append(exprs, columns[i].Ref()); constant[i] {
			exprs[i] = expr.NewConstant(arg.Slice(nil, row, row+1).Clone())
		}
	}
	call, err := expr.NewCall(q, name, exprs...)
	if err != nil {
		return nil, err
	}
	program, err := expr.Compile(q, columns, call)
	if err != nil {
		return nil, err
	}
	var arena vector.Arena
	defer arena.Release()
	result, err := program.Run(&arena, vector.Block{Columns: args, Rows: rows})
	for i := 0; i < rows && err == nil; i++ {
		values = append(values, text.Format(result.Columns[0].As(nil, call.Type), i, text.Quoted, text.Options{}))
	}
	return values, err
}

// ordersEnum marks ClickHouse's one exception: an enum is ordered by value beside a constant string, else by name.
func ordersEnum(f *functions.Function, signature string) bool {
	return f.Family == "Comparison" && strings.Contains(signature, "Enum")
}

func isBug(err error) bool { return err != nil && fault.CodeOf(err) == fault.LogicalError }

// where returns the first frames of a panic that lie in this project.
func where(err error) (frames []string) {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		for line := range strings.Lines(string(coded.Stack)) {
			if _, frame, found := strings.Cut(line, "/exec/"); found && line[0] == '\t' && len(frames) < 4 {
				frames = append(frames, strings.Fields(frame)[0])
			}
		}
	}
	return frames
}

// Any arguments give a value or a coded error, and a row's value does not depend on whether they are constants.
func TestEveryFunctionOnAnyArguments(t *testing.T) {
	columns, q := sampleColumns(t), query.Standalone()
	for _, f := range functions.All() {
		random := rand.New(rand.NewPCG(1, uint64(len(f.Name))))
		for try := 0; try < 100*min(2*f.MaxArgs, 5) && f.Volatility == functions.Pure && f.Name != "isConstant"; try++ {
			count, row := f.MinArgs+random.IntN(min(f.MaxArgs-f.MinArgs, 2)+1), random.IntN(rows)
			args, some, all, signature := make([]*vector.Vector, count), make([]bool, count), make([]bool, count), ""
			for i := range args {
				args[i], some[i], all[i] = columns[random.IntN(len(columns))], i > 0 && random.IntN(2) == 0, true
				signature += fmt.Sprintf(" %s::%s", text.Format(args[i], row, text.Quoted, text.Options{}), args[i].Type)
			}
			got, err := evaluate(q, f.Name, args, some, row)
			want, constantErr := evaluate(q, f.Name, args, all, row)
			if isBug(err) || isBug(constantErr) {
				t.Errorf("%s of%s: %v %v %v %v", f.Name, signature, err, where(err), constantErr, where(constantErr))
				break
			} else if err == nil && constantErr == nil && got[row] != want[0] && !ordersEnum(f, signature) {
				t.Errorf("%s of%s: %s in a column, but %s as constants", f.Name, signature, got[row], want[0])
				break
			}
		}
	}
}

// aggregate feeds the rows to one state, or each to a state of its own which is then merged.
func aggregate(bound aggregates.Bound, args []*vector.Vector, merged bool) (value string, err error) {
	defer fault.Recover(&err)
	state := bound.New(nil)
	state.Resize(2)
	for row := 0; row < rows && err == nil; row++ {
		target := state
		if merged {
			target = bound.New(nil)
			target.Resize(1)
		}
		err = target.Update(nil, aggregates.Groups{Rows: 1}, vector.Block{Columns: args}.Take(nil, []uint32{uint32(row)}).Columns)
		if merged && err == nil {
			err = state.Merge(nil, []uint32{0}, target.Export(nil, []uint32{0}).Clone())
		}
	}
	result, resultErr := state.Result(nil, []uint32{0, 1})
	if err = errors.Join(err, resultErr); err != nil {
		return "", err
	}
	return fmt.Sprintf("%.12s %s", text.Format(result, 0, text.Quoted, text.Options{}), text.Format(result, 1, text.Quoted, text.Options{})), nil
}

func TestEveryAggregateOnAnyArguments(t *testing.T) {
	columns, q := sampleColumns(t), query.Standalone()
	for _, f := range aggregates.All() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 600 {
			var args, params []*vector.Vector
			var argTypes []*types.Type
			for range f.MinArgs {
				args = append(args, columns[random.IntN(len(columns))])
				argTypes = append(argTypes, args[len(args)-1].Type)
			}
			if f.MaxParams > 0 && random.IntN(2) == 0 {
				params = append(params, columns[0].Slice(nil, 1, 2))
			}
			bound, err := aggregates.Resolve(q, f.Name, params, argTypes)
			if err != nil {
				continue
			}
			want, err := aggregate(bound, args, false)
			got, mergedErr := aggregate(bound, args, true)
			if fault.CodeOf(err) == fault.TooLargeArraySize && fault.CodeOf(mergedErr) == fault.TooLargeArraySize {
				continue
			}
			if err != nil || mergedErr != nil || got != want && !bound.Type.IsFloat() {
				t.Errorf("%s of %v: %s, but %s when merged: %v %v %v", f.Name, argTypes, want, got, err, where(err), mergedErr)
				break
			}
		}
	}
}
