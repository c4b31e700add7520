package httpapi

import (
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
	next, style, err := recordsOf(strings.TrimPrefix(string(content), "\ufeff"), family)
	if err != nil {
		return nil, rows, err
	}
	parsers, width := make([]text.Parser, len(fields)), 0
	for i, field := range fields {
		parsers[i] = text.NewParser(field.Type, style, text.Options{Strict: true})
		width += max(field.Type.Size, field.Type.Layout().Width(), 8)
	}
	b := vector.NewBlockBuilder(formats.TypesOf(fields), nil)
	for line := 1; ; line++ {
		record, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return fields, b.Block(), nil
		case err != nil:
			return nil, rows, fault.IncorrectData.Errorf("%w", err)
		case named && line <= 1+strings.Count(headings, "AndTypes"):
			continue
		case len(record) != len(fields):
			return nil, rows, fault.IncorrectData.Errorf("row %d has %d fields, not %d", line, len(record), len(fields))
		case line*width > formats.MaxInputBytes:
			return nil, rows, fault.TooLargeStringSize.Errorf("its rows take more than the limit of %d bytes", formats.MaxInputBytes)
		}
		for i, parse := range parsers {
			if err := parse(b.Columns[i], []byte(record[i])); err != nil {
				return nil, rows, fault.CodeOf(err).Errorf("row %d, column %s: %w", line, fields[i].Name, err)
			}
		}
		b.Rows++
	}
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

// recordsOf returns a function that gives the fields of each line in turn, and then io.EOF.
func recordsOf(content, format string) (next func() ([]string, error), _ text.Style, _ error) {
	switch format {
	case "CSV":
		reader := csv.NewReader(strings.NewReader(content))
		reader.FieldsPerRecord, reader.ReuseRecord = -1, true
		return reader.Read, text.CSV, nil
	case "", "TabSeparated", "TSV":
		return func() ([]string, error) {
			if content == "" {
				return nil, io.EOF
			}
			var line string
			line, content, _ = strings.Cut(content, "\n")
			return strings.Split(strings.TrimSuffix(line, "\r"), "\t"), nil
		}, text.Escaped, nil
	}
	return nil, 0, fault.NotImplemented.Errorf("format %s is not supported here; use TabSeparated, CSV or Native", format)
}
