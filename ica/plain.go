package ica

// This file defines each kernel by a plain loop. A row is tileWidth samples, and a sum is kept as
// lanes partial sums, of which only the total is defined.

// projectPlain sets row k of dst to Σ weights[k*rows+m] · (row m of tile), where tile has rows rows.
func projectPlain(dst, weights, tile []float32) {
	rows := len(tile) / tileWidth
	for k := range len(dst) / tileWidth {
		y, w := tileRow(dst, k), weights[k*rows:][:rows]
		for t := 0; t < tileWidth; t += 4 {
			var a, b, c, d float32
			for m, gain := range w {
				x := (*[4]float32)(tile[m*tileWidth+t:])
				a, b, c, d = a+gain*x[0], b+gain*x[1], c+gain*x[2], d+gain*x[3]
			}
			y[t], y[t+1], y[t+2], y[t+3] = a, b, c, d
		}
	}
}

// correlatePlain adds the dot product of row k of left and row m of tile to sum k*rows+m.
func correlatePlain(sums, left, tile []float32) {
	rows := len(tile) / tileWidth
	for k := range len(left) / tileWidth {
		for m := range rows {
			y, x := tileRow(left, k), tileRow(tile, m)
			var a, b, c, d float32
			for t := 0; t <= tileWidth-4; t += 4 {
				a, b, c, d = a+y[t]*x[t], b+y[t+1]*x[t+1], c+y[t+2]*x[t+2], d+y[t+3]*x[t+3]
			}
			sums[(k*rows+m)*lanes] += a + b + c + d
		}
	}
}

// The contrast kernels replace each sample y by g(y), and add g′(y) - g′(0) over row k to sum k.
// Leaving out g′(0) makes the zeros that pad the last tile count for nothing.

// logCoshPlain has g(y) = tanh y, by Lambert's continued fraction, within 1e-5.
func logCoshPlain(rows, sums []float32) {
	for i, y := range rows {
		y = min(max(y, -6.25), 6.25)
		s := y * y
		g := y * ((((s+990)*s+135135)*s+4729725)*s + 34459425) /
			((((45*s+13860)*s+945945)*s+16216200)*s + 34459425)
		rows[i] = g
		sums[i/tileWidth*lanes] -= g * g
	}
}

// bell returns exp(-s/2) for s up to 6.25², within 1e-5. It squares a series for exp(-s/64) five times.
func bell(s float32) float32 {
	u := s * (-1.0 / 64)
	e := ((((u*(1.0/120)+1.0/24)*u+1.0/6)*u+0.5)*u+1)*u + 1
	for range 5 {
		e *= e
	}
	return e
}

// expPlain has g(y) = y·exp(-y²/2).
func expPlain(rows, sums []float32) {
	for i, y := range rows {
		y = min(max(y, -6.25), 6.25)
		s := y * y
		e := bell(s)
		rows[i] = y * e
		sums[i/tileWidth*lanes] += e - s*e - 1
	}
}

// cubePlain has g(y) = y³.
func cubePlain(rows, sums []float32) {
	for i, y := range rows {
		rows[i] = y * y * y
		sums[i/tileWidth*lanes] += 3 * y * y
	}
}

// shapePlain adds to the shapeSums sums of each row: y⁴, y·exp(-y²/2), exp(-y²/2) - 1, and the square
// of each of the row's first stepsPerRow steps.
func shapePlain(rows, sums []float32) {
	for i, y := range rows {
		sum := sums[i/tileWidth*shapeSums*lanes:]
		sum[0] += y * y * y * y
		near := min(max(y, -6.25), 6.25)
		e := bell(near * near)
		sum[lanes] += near * e
		sum[2*lanes] += e - 1
		if i%tileWidth < stepsPerRow {
			sum[3*lanes] += (rows[i+1] - y) * (rows[i+1] - y)
		}
	}
}
