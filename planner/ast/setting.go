package ast

import (
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/settings"
	"floegate/exec/types"
)

// ApplySettings makes the changes of a SETTINGS clause. DEFAULT means the value in base.
func ApplySettings(to, base *settings.Settings, changes []Setting, parameters map[string]string) error {
	for _, change := range changes {
		value, err := change.Text(parameters)
		switch {
		case err != nil:
		case change.Value == nil:
			err = to.Reset(change.Name, base)
		default:
			err = to.Set(change.Name, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Text returns the value as settings.Set takes it. A list or a map is its literal.
func (s Setting) Text(parameters map[string]string) (string, error) {
	switch value := s.Value.(type) {
	case *Parameter:
		if text, given := parameters[value.Name]; given {
			return text, nil
		}
		return "", fault.UnknownQueryParameter.Errorf("substitution %s is not set", value.Name)
	case *Literal:
		if value.Kind == String {
			return value.Text, nil
		}
	}
	return literalText(s.Value), nil
}

func literalText(e Expr) string {
	if call, isCall := e.(*Call); isCall {
		var text strings.Builder
		for i, arg := range call.Args {
			if call.Name == "map" && i%2 == 1 {
				text.WriteByte(':')
			} else if i > 0 {
				text.WriteByte(',')
			}
			text.WriteString(literalText(arg))
		}
		brackets := map[string]string{"map": "{}", "array": "[]"}[call.Name] + "()"
		return brackets[:1] + text.String() + brackets[1:2]
	}
	switch literal, isLiteral := e.(*Literal); {
	case !isLiteral || literal.Kind == Null:
		return "NULL"
	case literal.Kind == String:
		return types.Quote(literal.Text)
	case literal.Kind == Int:
		return strconv.FormatInt(literal.Int, 10)
	case literal.Kind == Float:
		return strconv.FormatFloat(literal.Float, 'f', -1, 64)
	default:
		return strconv.FormatUint(literal.Uint, 10)
	}
}
