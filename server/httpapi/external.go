package httpapi

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"floegate/exec/fault"
	"floegate/exec/source"
	"floegate/exec/text"
	"floegate/exec/types"
	"floegate/exec/vector"
	"floegate/protocol/formats"
)

// readForm adds a form's fields to the parameters, and returns its files as tables.
func readForm(r *http.Request, body io.ReadCloser, parameters url.Values) (map[string]source.Table, error) {
	_, attributes, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	form := multipart.NewReader(http.MaxBytesReader(nil, body, formats.MaxInputBytes), attributes["boundary"])
	files := map[string][]byte{}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, fault.CannotReadAllData.Errorf("cannot read the form: %w", err)
		}
		// clickhouse-go sends a file with an empty name.
		if !strings.Contains(part.Header.Get("Content-Disposition"), "filename=") {
			parameters.Set(part.FormName(), string(content))
		} else {
			files[cmp.Or(part.FormName(), "_data")] = content
		}
	}
	tables := map[string]source.Table{}
	for name, content := range files {
		take := func(suffix string) string {
			defer parameters.Del(name + suffix)
			return parameters.Get(name + suffix)
		}
		fields, rows, err := readTable(content, take("_format"), take("_structure"), take("_types"))
		if err != nil {
			return nil, fault.CodeOf(err).Errorf("external table %s: %w", name, err)
		}
		tables[name] = source.InMemory(name, fields, rows)
	}
	return tables, nil
}

func readTable(content []byte, format, structure, typeList string) (fields []types.Field, rows vector.Block, err error) {
	if format == "Native" {
		return formats.ReadNative(content)
	}
	if fields, err = externalFields(structure, typeList); err != nil {
		return nil, rows, err
	}
	family, headings, named := strings.Cut(format, "WithNames")
	records, style, err := splitRecords(bytes.TrimPrefix(content, []byte("\ufeff")), family)
	if err != nil {
		return nil, rows, err
	}
	first := 0
	if named {
		first = 1 + strings.Count(headings, "AndTypes")
	}
	b := vector.NewBlockBuilder(formats.TypesOf(fields), nil)
	for i, field := range fields {
		parse := text.NewParser(field.Type, style, text.Options{Strict: true})
		for row := first; row < len(records); row++ {
			if len(records[row]) != len(fields) {
				return nil, rows, fault.IncorrectData.Errorf("row %d has %d fields, not %d", row+1, len(records[row]), len(fields))
			}
			if err := parse(b.Columns[i], []byte(records[row][i])); err != nil {
				return nil, rows, fault.CodeOf(err).Errorf("row %d, column %s: %w", row+1, field.Name, err)
			}
		}
	}
	b.Rows = max(len(records)-first, 0)
	return fields, b.Block(), nil
}

func externalFields(structure, typeList string) (fields []types.Field, err error) {
	if structure != "" {
		return types.ParseStructure(structure)
	}
	if typeList == "" {
		return nil, fault.BadArguments.Errorf("neither its structure nor its types are given")
	}
	tuple, err := types.Parse("Tuple(" + typeList + ")")
	for i := 0; err == nil && i < len(tuple.Elems); i++ {
		fields = append(fields, types.Field{Name: "_" + strconv.Itoa(i+1), Type: tuple.Elems[i]})
	}
	return fields, err
}

func splitRecords(content []byte, format string) (records [][]string, style text.Style, err error) {
	switch format {
	case "CSV":
		reader := csv.NewReader(bytes.NewReader(content))
		reader.FieldsPerRecord = -1
		if records, err = reader.ReadAll(); err != nil {
			return nil, 0, fault.IncorrectData.Errorf("%w", err)
		}
		return records, text.CSV, nil
	case "", "TabSeparated", "TSV":
		for line := range strings.Lines(string(content)) {
			records = append(records, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		}
		return records, text.Escaped, nil
	}
	return nil, 0, fault.NotImplemented.Errorf("format %s is not supported here; use TabSeparated, CSV or Native", format)
}
