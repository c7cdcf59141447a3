package iva

import (
	"math/rand/v2"
	"testing"
)

func TestRunsUndoAnyShuffleOfRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		bands, rows := 4+random.IntN(20), 2+random.IntN(4)
		talkers := make([][]int, bands) // [band][row]
		for g := range talkers {
			talkers[g] = random.Perm(rows)
			if g > 0 && random.IntN(5) > 0 {
				talkers[g] = talkers[g-1]
			}
		}
		var r runs
		orders := r.solve(bands, rows, func(g, k, h, j int) float32 {
			if talkers[g][k] == talkers[h][j] {
				return kinship(g, h)
			}
			return 0
		})
		talker := func(g, k int) int {
			if orders == nil {
				return talkers[g][k]
			}
			return talkers[g][orders[g][k]]
		}
		for g := range bands {
			for k := range rows {
				if talker(g, k) != talker(0, k) {
					t.Fatalf("the orders %v leave the bands %v mixed", orders, talkers)
				}
			}
		}
	}
}
