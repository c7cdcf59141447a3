package assign

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/demix-audio/demix/internal/fixture/alloctest"
)

func TestBestMatchesExhaustiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var solver Solver
	for range 500 {
		rows, cols := 1+random.IntN(5), 1+random.IntN(5)
		score := make([]float64, rows*cols)
		for i := range score {
			score[i] = float64(random.IntN(21) - 10) // Small integers make ties and exact sums.
		}
		total := func(match []int) (sum float64, pairs int) {
			used := map[int]bool{}
			for r, c := range match[:rows] {
				if c >= 0 && c < cols {
					sum += score[r*cols+c]
					used[c] = true
				}
			}
			return sum, len(used)
		}
		want := math.Inf(-1)
		for _, match := range combin.Permutations(max(rows, cols), max(rows, cols)) {
			sum, _ := total(match)
			want = max(want, sum)
		}
		if got, pairs := total(solver.Best(score, rows, cols)); got != want || pairs != min(rows, cols) {
			t.Fatalf("%d×%d %v: total %v in %d pairs, want %v", rows, cols, score, got, pairs, want)
		}
	}
}

func TestNonFiniteScoresCountAsZero(t *testing.T) {
	got := new(Solver).Best([]float64{math.NaN(), 1, 1, math.Inf(1)}, 2, 2)
	if !slices.Equal(got, []int{1, 0}) {
		t.Errorf("got %v, want [1 0]", got)
	}
}

func TestReuseDoesNotAllocate(t *testing.T) {
	var solver Solver
	score := []float64{1, 2, 3, 6, 5, 4}
	if n := alloctest.Count(func() { solver.Best(score, 2, 3) }); n != 0 {
		t.Errorf("%v allocations per call", n)
	}
}
