// Package optest runs the generator's arithmetic and loops on the CPU, for its tests alone.
package optest

//go:generate go run gen.go
