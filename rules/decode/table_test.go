package decode_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"metewand/rules/decode"
)

const inTable = `{"table":%s}`

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "name,größe\na,1234.5\nb,0.25\n"
	var examples []example
	for _, content := range []string{
		clean,
		gzipped(t, clean),
		strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", "\r\r\n"),
		strings.ReplaceAll(clean, "\n", "\n\n"),
		strings.ReplaceAll(clean, "\n", ",\n") + ",,\n",
		strings.ReplaceAll(clean, ",", " | "),
		strings.ReplaceAll(clean, "öß", "\xf6\xdf"),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))),
		must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)),
		"Sizes 2024\n" + clean,
		"Sizes, 2024\n\n" + clean,
		"Sizes,\n,\n" + clean,
		"Sizes\nMeasured in March, by hand, twice\n\n" + clean,
		"# one, two, three\n# four\n" + clean,
		"\ufeffname;größe\r\na;1234,5\r\nb;0,25\r\n\r\n",
		"sep=;\nname;größe\na;1.234,5\nb;,25\n",
		"Sizes, in cm\n\nname;größe\na;1\u00a0234,5\nb;2,5E-1\n",
		"\"name\", \"größe\"\n\"a\", \"1,234.5\"\n\"b\", \"+.25\"\n",
		"name,größe\na,\"1234,5\"\nb,\"0,25\"\n",
	} {
		examples = append(examples, example{content: content, want: `{"name":["a","b"],"größe":[1234.5,0.25]}`})
	}
	check(t, decode.CSV, inTable, examples)
}

func TestColumns(t *testing.T) {
	check(t, decode.CSV, inTable, []example{
		{content: "i,f,b,m\n9007199254740993,1,TRUE,true\n−2,,False,\n", want: `{"i":[9007199254740993,-2],"f":[1.0,"NaN"],"b":[true,false],"m":[true,null]}`},
		{content: "t,n\n\"a \"\"b\"\"\r\n,c\",-Inf\n5\" disk,1.500\n", want: `{"t":["a \"b\"\n,c","5\" disk"],"n":["-Infinity",1.5]}`},
		{content: "zip,day\n01234,2024-01-02\n99999,1/2/24\n", want: `{"zip":["01234","99999"],"day":["2024-01-02","1/2/24"]}`},
		{content: ",x\n0,5\n1,6\n", want: `{"column_1":[0,1],"x":[5,6]}`},
		{content: "x\n1\n\"\"\n3\n", want: `{"x":[1.0,"NaN",3.0]}`},
		{content: "Title\n\nx\n1\n2\n", want: `{"x":[1,2]}`},
		{content: "sex,mass\nf,1\nNA,NA\n", want: `{"sex":["f",null],"mass":[1.0,"NaN"]}`},
		{content: "\"land\",\"n\"\n\"NA\",1\nNA,2\n\"SE\",3\n", want: `{"land":["NA",null,"SE"],"n":[1,2,3]}`},
		{content: "a;b\n1,500;0,25\n", want: `{"a":[1.5],"b":[0.25]}`},
		{content: "a, b\nx, y\nz, w\n", want: `{"a":["x","z"],"b":["y","w"]}`},
		{content: "a, b\nx,red\nz,red\n", want: `{"a":["x","z"],"b":["red","red"]}`},
		{content: "a, b\nx,1\nz,2\n", want: `{"a":["x","z"],"b":[1,2]}`},
		{content: "q1,q2\na1,b\na2,c\n", want: `{"q1":["a1","a2"],"q2":["b","c"]}`},
		{content: "day\n?\n1/2/24\n2/2/24\n", options: decode.Options{MissingValues: []string{"?"}}, want: `{"day":[null,"1/2/24","2/2/24"]}`},
		{content: "#id,site\nx,gut\ny,skin\n", want: `{"#id":["x","y"],"site":["gut","skin"]}`},
		{content: "smiles\nCCO\nc1ccccc1\nC1CC1O\n", want: `{"smiles":["CCO","c1ccccc1","C1CC1O"]}`},
		{content: "sex\nf\nm\nm\nf\nm\nm\n", want: `{"sex":["f","m","m","f","m","m"]}`},
		{content: "a,b\nx,y\nx,y\nz,w\nz,w\nz,w\nz,w\n", want: `{"a":["x","x","z","z","z","z"],"b":["y","y","w","w","w","w"]}`},
		{content: "role\nowner\n" + strings.Repeat("guest\n", 4), want: `{"role":["owner","guest","guest","guest","guest"]}`},
		{content: "K,NA\n1,2\n", want: `{"K":[1],"NA":[2]}`},
		{content: "id,2024\n7,1\n", want: `{"id":[7],"2024":[1]}`},
	})
}

func TestADoubtNamesTheKeyThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		content, key string
		options      decode.Options
		want         string
	}{
		{"a,b\nx,\"1,500\"\n", "decimal", decode.Options{Decimal: "."}, `{"a":["x"],"b":[1500]}`},
		{"a;b\nx;1,500\n", "decimal", decode.Options{Decimal: ","}, `{"a":["x"],"b":[1.5]}`},
		{"a;b\nx;1.500\n", "decimal", decode.Options{Thousands: "."}, `{"a":["x"],"b":[1500]}`},
		{"a\tb\nx\t1.500\n", "decimal", decode.Options{Decimal: "."}, `{"a":["x"],"b":[1.5]}`},
		{"a;b\n0.5;1,500\n", "decimal", decode.Options{Decimal: "."}, `{"a":[0.5],"b":[1500]}`},
		{"x\n1,5\n2,25\n", "decimal", decode.Options{Decimal: ","}, `{"x":[1.5,2.25]}`},
		{"x\n1,500\n2\n3\n", "decimal", decode.Options{Decimal: "."}, `{"x":[1500,2,3]}`},
		{"a;b\n1,5;2.5\n", "text-columns", decode.Options{TextColumns: []string{"a"}}, `{"a":["1,5"],"b":[2.5]}`},
		{"a,b\n5%,1\n", "text-columns", decode.Options{TextColumns: []string{"a"}}, `{"a":["5%"],"b":[1]}`},
		{"a\n123456789012345678901\n", "text-columns", decode.Options{TextColumns: []string{"a"}}, `{"a":["123456789012345678901"]}`},
		{"a,b\nx,1\nTotal,1\n", "text-columns", decode.Options{TextColumns: []string{"a"}}, `{"a":["x","Total"],"b":[1,1]}`},
		{"a,b\nx,1\ny,?\nz,?\n", "missing-values", decode.Options{MissingValues: []string{"?"}}, `{"a":["x","y","z"],"b":[1.0,"NaN","NaN"]}`},
		{"a,b\nx,?\ny,1\nz,2\n", "missing-values", decode.Options{MissingValues: []string{"?"}}, `{"a":["x","y","z"],"b":["NaN",1.0,2.0]}`},
		{"a,b\nSE,1\nNA,2\n", "missing-values", decode.Options{MissingValues: []string{}}, `{"a":["SE","NA"],"b":[1,2]}`},
		{"1,2\n3,4\n", "header", decode.Options{Header: new(false)}, `{"column_1":[1,3],"column_2":[2,4]}`},
		{"a,2024\nx,4\n", "header", decode.Options{Header: new(true)}, `{"a":["x"],"2024":[4]}`},
		{"Sizes, measured\n\na,b\nx,1\n", "skip-rows", decode.Options{SkipRows: new(2)}, `{"a":["x"],"b":[1]}`},
		{"Sizes, measured\na,b\nx,1\n", "skip-rows", decode.Options{SkipRows: new(1)}, `{"a":["x"],"b":[1]}`},
		{"Towns, by land\na,b\nx,y\n", "skip-rows: 1 for this one", decode.Options{SkipRows: new(1)}, `{"a":["x"],"b":["y"]}`},
		{"a, b\nx,y\nz,w\n", "skip-rows: 0 for that", decode.Options{SkipRows: new(0)}, `{"a":["x","z"],"b":["y","w"]}`},
		{"# Towns,draft\na,b\nx,y\n", "skip-rows: 1", decode.Options{SkipRows: new(1)}, `{"a":["x"],"b":["y"]}`},
		{"Made by:;Lee\nPlace:;Graz\na;b\nx;y\n", "skip-rows: 2", decode.Options{SkipRows: new(2)}, `{"a":["x"],"b":["y"]}`},
		{"Towns,,draft\na,b,c\nx,y,z\n", "skip-rows: 1", decode.Options{SkipRows: new(1)}, `{"a":["x"],"b":["y"],"c":["z"]}`},
		{"Towns,draft\nSpring,ours\n\na,b\nx,y\n", "skip-rows: 3", decode.Options{SkipRows: new(3)}, `{"a":["x"],"b":["y"]}`},
		{"Visits,draft\na,day\nx,1/2/24\ny,2/2/24\n", "skip-rows: 1", decode.Options{SkipRows: new(1)}, `{"a":["x","y"],"day":["1/2/24","2/2/24"]}`},
		{"Votes\nvote\n" + strings.Repeat("y\nn\n", 4), "skip-rows: 1", decode.Options{SkipRows: new(1)}, `{"vote":["y","n","y","n","y","n","y","n"]}`},
		{"Words\n\"\"\nword\nx\n", "skip-rows: 2", decode.Options{SkipRows: new(2)}, `{"word":["x"]}`},
		{"x,red\ny,red\n", "header: false", decode.Options{Header: new(false)}, `{"column_1":["x","y"],"column_2":["red","red"]}`},
		{"2024-01-31\n2024-02-01\n", "header: false", decode.Options{Header: new(false)}, `{"column_1":["2024-01-31","2024-02-01"]}`},
		{"x,NA\ny,2\n", "header: false", decode.Options{Header: new(false)}, `{"column_1":["x","y"],"column_2":["NaN",2.0]}`},
		{"name\nLee, A\nRoy, B\n", "delimiter", decode.Options{Delimiter: ";"}, `{"name":["Lee, A","Roy, B"]}`},
		{"a,b;c\nx,y;z\n", "delimiter", decode.Options{Delimiter: ";"}, `{"a,b":["x,y"],"c":["z"]}`},
		{"a   b\n1   2\n", "delimiter", decode.Options{Delimiter: " "}, `{"a":[1],"b":[2]}`},
		{"a\n\xef\xf0\xe8\xe2\xe5\xf2\n", "encoding", decode.Options{Encoding: "windows-1251"}, `{"a":["привет"]}`},
	} {
		check(t, decode.CSV, inTable, []example{{content: c.content, want: c.key}, {c.content, c.want, c.options}})
	}
}

func TestBrokenTables(t *testing.T) {
	check(t, decode.CSV, inTable, []example{
		{content: "a,b\n1,2\n3\n4,5\n", want: `line 3: "," divides this row into 1`},
		{content: "a,b\nr1,1,2\nr2,3,4\n", want: "name every column"},
		{content: "a,b\n1,\"x\n2,y\n", want: "line 2: a quote is never closed"},
		{content: "a,a\n1,2\n", want: `two columns are named "a"`},
		{content: "a,b\nx,y\na,b\nz,w\n", want: "line 3: the header is repeated"},
		{content: "a,b\nx,1\n,\nSource: ours,\n", want: "a note below the table"},
		{content: "```csv\na\nx\n```\n", want: "line 1: this is a Markdown code fence"},
		{content: "a,b\n", want: "no rows"},
		{content: "a\n1e999\n", want: "too large"},
		{content: "a\né\n\xe9\n", want: "line 3: the text is not valid utf-8"},
		{content: "PK\x03\x04\x14\x00\x06\x00 a workbook, zipped", want: "not text"},
		{content: "size\n1\n", options: decode.Options{TextColumns: []string{"sise"}}, want: "size"},
	})
}

func TestWhatIsInferredIsReported(t *testing.T) {
	_, notes, err := plain(t, "Title\n\nn\xe4me;x\na;1,5\n\nb;NA\n", decode.Options{Format: decode.CSV})
	want := []string{"encoding: windows-1252", `delimiter: ";"`, "skip-rows: 2", "blank rows left out: 1", `decimal: ","`, `missing-values: ["NA"]`}
	if err != nil || !slices.Equal(notes, want) {
		t.Errorf("got %q, %v", notes, err)
	}
}
