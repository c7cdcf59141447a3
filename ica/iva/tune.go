package iva

import ("os";"strconv";"fmt")

func tune(name string, def float64) float64 {
	if s := os.Getenv(name); s != "" { v, _ := strconv.ParseFloat(s, 64); return v }
	return def
}
func tune32(name string, def float64) float32 { return float32(tune(name, def)) }
var debug = int(tune("DEBUG", 0))
func logf(level int, f string, a ...any) { if debug&level != 0 { fmt.Printf(f+"\n", a...) } }
