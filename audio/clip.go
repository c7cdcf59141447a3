package audio

// Clip sets dst[i] to x[i], held within full scale. What is not a number becomes silence. dst may be x.
func Clip(dst, x []float32) {
	for i := range dst {
		switch v := x[i]; {
		case v >= -1 && v <= 1:
			dst[i] = v
		case v > 1:
			dst[i] = 1
		case v < -1:
			dst[i] = -1
		default:
			dst[i] = 0
		}
	}
}
