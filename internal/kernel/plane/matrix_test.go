package plane

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/demix-audio/demix/internal/kernel/vec/vectest"
)

const testBins = 5 * Width

var testOrders = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 16}

func (s Set) value(i, bin int) complex128 {
	re, im := s.Complex(i)
	return complex(float64(re[bin]), float64(im[bin]))
}

func (h Hermitian) value(i, j, bin int) complex128 {
	if j > i {
		return cmplx.Conj(h.value(j, i, bin))
	}
	part := func(part int) float64 { return float64(h.at(bin/Width*Width, i, j, part)[bin%Width]) }
	if j == i {
		return complex(part(0), 0)
	}
	return complex(part(0), part(1))
}

func realValue(x []float32, bin int) complex128 { return complex(float64(x[bin]), 0) }

// operands makes random ones at odd offsets, between sentinels.
type operands struct {
	*testing.T
	rng   *rand.Rand
	order int
}

func (o operands) plane() []float32 { return vectest.Guarded(o, o.rng, testBins) }

func (o operands) numbers(n int) Set {
	const stride = testBins + 5
	return Set{vectest.Guarded(o, o.rng, 2*n*stride), testBins, stride}
}

func (o operands) matrix() Hermitian {
	return Hermitian{vectest.Guarded(o, o.rng, o.order*o.order*testBins), o.order}
}

func (o operands) expect(name string, got, want func(bin int) complex128) {
	for bin := range testBins {
		if got, want := got(bin), want(bin); !(cmplx.Abs(got-want) <= 1e-3*max(1, cmplx.Abs(want))) {
			o.Fatalf("order %d, bin %d: %s gives %v, want %v", o.order, bin, name, got, want)
		}
	}
}

func eachOrder(t *testing.T, test func(operands)) {
	vectest.EachKernelSet(t, func(t *testing.T) {
		for _, order := range testOrders {
			test(operands{t, rand.New(rand.NewPCG(5, uint64(order))), order})
		}
	})
}

func TestSetsFollowTheirFormulas(t *testing.T) {
	eachOrder(t, func(o operands) {
		a, b, product, power := o.numbers(o.order), o.numbers(1), o.numbers(1), o.plane()
		product.SetConjugateProduct(a, b)
		o.expect("SetConjugateProduct", func(bin int) complex128 { return product.value(0, bin) },
			func(bin int) complex128 { return a.value(0, bin) * cmplx.Conj(b.value(0, bin)) })
		product.Copy(b)
		product.Conjugate()
		o.expect("Conjugate", func(bin int) complex128 { return product.value(0, bin) }, func(bin int) complex128 { return cmplx.Conj(b.value(0, bin)) })
		turn := cmplx.Rect(1, o.rng.Float64())
		product.SetSpiral(2i, turn)
		o.expect("SetSpiral", func(bin int) complex128 { return product.value(0, bin) },
			func(bin int) complex128 { return 2i * cmplx.Pow(turn, complex(float64(bin), 0)) })
		a.Power(power)
		o.expect("Power", func(bin int) complex128 { return realValue(power, bin) }, func(bin int) (sum complex128) {
			for i := range o.order {
				sum += a.value(i, bin) * cmplx.Conj(a.value(i, bin))
			}
			return sum
		})
	})
}

func TestMatricesFollowTheirFormulas(t *testing.T) {
	eachOrder(t, func(o operands) {
		a, b, x, f, g := o.matrix(), o.matrix(), o.numbers(o.order), o.plane(), o.plane()
		scaled, blended, updated, loaded, trace, row := o.matrix(), o.matrix(), o.matrix(), o.matrix(), o.plane(), o.numbers(1)
		scaled.SetScaled(a, f)
		blended.Blend([]Hermitian{a, b}, [][]float32{f, g})
		batch, added, corner := o.numbers(Batch*o.order), o.matrix(), NewHermitian(max(1, o.order-2), testBins)
		added.Copy(a)
		added.AddOuters(batch)
		corner.CopyCorner(a)
		updated.Copy(a)
		updated.Update(f, x, g)
		loaded.Copy(a)
		loaded.Load(f)
		a.Trace(trace)
		for i := range o.order {
			for j := range i + 1 {
				of := func(h Hermitian) func(int) complex128 { return func(bin int) complex128 { return h.value(i, j, bin) } }
				faded := func(bin int) complex128 { return realValue(f, bin) * a.value(i, j, bin) }
				a.Get(row, i, j)
				o.expect("Get", func(bin int) complex128 { return row.value(0, bin) }, of(a))
				o.expect("SetScaled", of(scaled), faded)
				o.expect("Blend", of(blended), func(bin int) complex128 { return faded(bin) + realValue(g, bin)*b.value(i, j, bin) })
				o.expect("Update", of(updated), func(bin int) complex128 {
					return faded(bin) + realValue(g, bin)*x.value(i, bin)*cmplx.Conj(x.value(j, bin))
				})
				o.expect("AddOuters", of(added), func(bin int) complex128 {
					sum := a.value(i, j, bin)
					for n := range Batch {
						sum += batch.value(i*Batch+n, bin) * cmplx.Conj(batch.value(j*Batch+n, bin))
					}
					return sum
				})
				if i < corner.Order {
					o.expect("CopyCorner", of(corner), of(a))
				}
				o.expect("Load", of(loaded), func(bin int) complex128 {
					if i == j {
						return a.value(i, j, bin) + realValue(f, bin)
					}
					return a.value(i, j, bin)
				})
			}
			a.RowTimes(row, i, x)
			o.expect("RowTimes", func(bin int) complex128 { return row.value(0, bin) }, func(bin int) (sum complex128) {
				for j := range o.order {
					sum += a.value(i, j, bin) * x.value(j, bin)
				}
				return sum
			})
		}
		o.expect("Trace", func(bin int) complex128 { return realValue(trace, bin) }, func(bin int) (sum complex128) {
			for i := range o.order {
				sum += a.value(i, i, bin)
			}
			return sum
		})
	})
}

func TestFactorsFollowTheirFormulas(t *testing.T) {
	eachOrder(t, func(o operands) {
		const delta = 0.25
		h, u, x, solved, back := NewHermitian(o.order, testBins), o.numbers(o.order), o.numbers(o.order), o.numbers(o.order), o.numbers(1)
		inverse, ones, power, got := Cholesky{o.matrix(), vectest.Guarded(o, o.rng, 2*o.order*Width), nil}, o.plane(), o.plane(), o.plane()
		Fill(ones, delta)
		h.Load(ones)
		Fill(ones, 1)
		h.Update(ones, u, ones)

		inverse.Factor(h)
		inverse.LogVolume(got, power)
		u.Power(power)
		o.expect("LogVolume", func(bin int) complex128 { return realValue(got, bin) }, func(bin int) complex128 {
			// The determinant of δ·I + u·uᴴ is δ^(order-1)·(δ + |u|²).
			return complex(float64(o.order-1)*math.Log2(delta)+math.Log2(delta+float64(power[bin])), 0)
		})

		h.Update(ones, o.numbers(o.order), ones)
		inverse.Matrix().Copy(h)
		inverse.Factor(inverse.Matrix())
		inverse.Solve(solved, x)
		for i := range o.order {
			h.RowTimes(back, i, solved)
			o.expect("h·Solve", func(bin int) complex128 { return back.value(0, bin) }, func(bin int) complex128 { return x.value(i, bin) })
		}
		inverse.Quadratic(got, x)
		o.expect("Quadratic", func(bin int) complex128 { return realValue(got, bin) }, func(bin int) (sum complex128) {
			for i := range o.order {
				sum += cmplx.Conj(x.value(i, bin)) * solved.value(i, bin)
			}
			return sum
		})
	})
}

func TestACompactFactorGivesTheSameQuadratic(t *testing.T) {
	eachOrder(t, func(o operands) {
		h, ones, got, want, x := NewHermitian(o.order, testBins), o.plane(), o.plane(), o.plane(), o.numbers(o.order)
		Fill(ones, 1)
		h.Update(ones, o.numbers(o.order), ones)
		h.Normalise(0, got, want)
		Fill(got, 0.01)
		h.Load(got)
		exact, compact, copied := NewCholesky(o.order, testBins), NewCompactCholesky(o.order, testBins), NewCompactCholesky(o.order, testBins)
		exact.Factor(h)
		exact.Quadratic(want, x)
		compact.Factor(h)
		copied.Copy(compact)
		copied.Quadratic(got, x)
		o.expect("Quadratic", func(bin int) complex128 { return realValue(got, bin) }, func(bin int) complex128 { return realValue(want, bin) })
	})
}

func TestCompactMatricesFollowTheirFormula(t *testing.T) {
	eachOrder(t, func(o operands) {
		rows, x, got := []Set{o.numbers(o.order), o.numbers(o.order), NewSet(2*o.order, testBins), o.numbers(o.order)}, o.numbers(o.order), o.numbers(4)
		c := NewCompact(len(rows), o.order, testBins)
		for i, row := range rows {
			c.SetRow(i, row)
		}
		var planes [][]float32
		for i := range x.Len() {
			planes = append(planes, x.At(i))
		}
		c.Times(got, planes)
		for i, row := range rows {
			o.expect("Times", func(bin int) complex128 { return got.value(i, bin) }, func(bin int) (sum complex128) {
				for j := range o.order {
					sum += row.value(j, bin) * x.value(j, bin)
				}
				return sum
			})
		}
	})
}

func TestABasisCombinesItsPlanes(t *testing.T) {
	eachOrder(t, func(o operands) {
		planes, values, got := NewSet(o.order, testBins), o.plane(), o.plane()
		for i := range o.order {
			copy(planes.At(i)[o.rng.IntN(testBins):], o.plane()[:20])
		}
		NewBasis(planes).Combine(got, values)
		o.expect("Combine", func(bin int) complex128 { return realValue(got, bin) }, func(bin int) (sum complex128) {
			for i := range o.order {
				sum += realValue(values, i) * realValue(planes.At(i), bin)
			}
			return sum
		})
	})
}

func TestGaussianFitFollowsItsFormula(t *testing.T) {
	eachOrder(t, func(o operands) {
		fit, best, power, least, most, volume := o.plane(), o.plane(), o.plane(), o.plane(), o.plane(), o.plane()
		Exp2(power, power)
		Exp2(least, least)
		Affine(most, least, 2, 0)
		before := slices.Clone(best)
		quadratic := slices.Clone(power)
		GaussianFit(fit, best, power, least, most, volume, float32(o.order), 0.125)
		o.expect("GaussianFit's power", func(bin int) complex128 { return realValue(power, bin) },
			func(bin int) complex128 { return realValue(quadratic, bin)/complex(float64(o.order), 0) + 0.125 })
		o.expect("GaussianFit", func(bin int) complex128 { return complex(float64(fit[bin]), float64(best[bin])) }, func(bin int) complex128 {
			n, variance := float64(o.order), float64(min(max(power[bin], least[bin]), most[bin]))
			want := (-n*float64(power[bin])/variance-n*math.Log(variance))/math.Ln2 - float64(volume[bin])
			return complex(want, max(want, float64(before[bin])))
		})
	})
}
