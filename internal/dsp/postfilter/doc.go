// Package postfilter suppresses what each track still holds of the others, with a gain for each
// band and moment.
package postfilter
