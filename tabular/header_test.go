package tabular

import (
	"fmt"
	"strings"
	"testing"
)

// likesNumbers rates a row as a search for numbered items does.
func likesNumbers(names []string) float64 {
	numbered := 0
	for _, name := range names {
		if name != "" && name[0]-'0' <= 9 {
			numbered++
		}
	}
	return (float64(numbered)/float64(len(names)) + Share(names, "id")) / 2
}

func TestARowOfNumbersIsNoHeader(t *testing.T) {
	for content, want := range map[string]string{
		"user,a,b,c\ns1,3.2,4.0,4.0\n":           "1: user, a, b, c",
		"user,a,b,c\ns1,34,28,40\n":              "1: user, a, b, c",
		"user,town,job,a,b\ns1,Ely,cook,4,4\n":   "1: user, town, job, a, b",
		"Title\ns1,3.2,4.0,4.0\ns2,3,3,3\n":      "t.csv:2: the row holds numbers, and none above it names the columns",
		"-1.5;2.5;0.5\n":                         "t.csv:1: the row holds numbers",
		"Scale,E,A,C\n,1,2,4\ns1,4,4,4\n":        "2: , 1, 2, 4",
		",3,1,2\ns1,4,4,4\n":                     "1: , 3, 1, 2",
		"Title\nid,17,3,250.5\ns1,0.1,0.2,0.3\n": "2: id, 17, 3, 250.5",
	} {
		r, err := OpenFunc(save(t, content), likesNumbers)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d: %s", r.HeaderLine, List(r.Header))
			r.Close()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s", content, got)
		}
	}
}

func TestANameInASecondHeaderRow(t *testing.T) {
	for _, content := range []string{
		",1,2\nParticipant ID,Is tidy,Is kind\ns1,4,5\n",
		"Q0,1,2\nParticipant ID,Is tidy,Is kind\n\"{\"\"ImportId\"\":1}\",,\ns1,4,5\n",
	} {
		r, err := Open(save(t, content), "1", "2")
		if err != nil {
			t.Fatal(err)
		}
		if r.ColumnInSecond("subject") != -1 || r.ColumnInSecond("subject", "participant_id") != 0 || r.Header[0] == "" {
			t.Errorf("%q: the second row is %v", content, r.Second)
		}
		if !r.Next() || r.ID(0) != "s1" || r.Next() || r.Close() != nil {
			t.Errorf("%q: line %d, error %v", content, r.Line(), r.Close())
		}
	}
}
