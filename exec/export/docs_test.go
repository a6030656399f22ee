package export

import (
	"os"
	"strings"
	"testing"
)

func TestEveryFieldOfARowIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/records.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range newTable().fields {
		for part := range strings.SplitSeq(field.name, ".") {
			if !strings.Contains(string(page), "`"+part+"`") {
				t.Errorf("docs/records.md lacks %s", field.name)
			}
		}
	}
}
