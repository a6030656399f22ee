package export

import (
	"encoding/csv"
	"io"
	"strings"

	"metewand/rules/record"
)

type csvSink struct {
	table  *table
	writer *csv.Writer
	line   []string
}

func newCSV(out io.Writer, table *table) (sink, error) {
	s := &csvSink{table: table, writer: csv.NewWriter(out)}
	for _, c := range table.columns {
		s.line = append(s.line, c.name)
	}
	return s, s.writer.Write(s.line)
}

func (s *csvSink) write(row *record.Row) error {
	cells, err := s.table.flatten(row)
	if err != nil {
		return err
	}
	for i := range s.line {
		s.line[i] = spell(cells[i])
		if _, isText := cells[i].(string); isText {
			s.line[i] = inert(s.line[i])
		}
	}
	return s.writer.Write(s.line)
}

// inert keeps a spreadsheet from running text as a formula. Some skip a leading tab or return first.
func inert(cell string) string {
	if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
		return "'" + cell
	}
	return cell
}

func (s *csvSink) close() error {
	s.writer.Flush()
	return s.writer.Error()
}
