package table

import (
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestASpoolGivesBackAnyRowsFromMemoryOrItsFile(t *testing.T) {
	const columns = 1000
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s, row := NewSpool(columns), make([]float64, columns)
	rows := (memoryPages+3)*s.pageRows + 7
	for r := range rows {
		row[0], row[columns-1] = float64(r), float64(-r)
		if err := s.Append(row); err != nil {
			t.Fatal(err)
		}
	}
	picked, random := Pick(s, []int{columns - 1, 0}), rand.New(rand.NewPCG(1, 1))
	for range 50 {
		from := rows - 1 - random.IntN(6*s.pageRows)
		got := mat.NewDense(1+random.IntN(rows-from), 2, nil)
		if err := picked.Read(got, from); err != nil {
			t.Fatal(err)
		}
		for r := range got.RawMatrix().Rows {
			if got.At(r, 0) != float64(-from-r) || got.At(r, 1) != float64(from+r) {
				t.Fatalf("row %d is %v", from+r, got.RawRowView(r))
			}
		}
	}
	if s.file == nil {
		t.Error("everything stayed in memory")
	}
	err := s.Close()
	if left, _ := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("closing gave %v and left %v", err, left)
	}
}
