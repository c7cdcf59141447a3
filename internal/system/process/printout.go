package process

import "strings"

// mostPrinted bounds a Printout, in bytes.
const mostPrinted = 64 << 10

// A Printout keeps the end of what a program writes, however much that is.
type Printout struct{ text []byte }

func (p *Printout) Write(b []byte) (int, error) {
	p.text = append(p.text, b...)
	p.text = p.text[max(0, len(p.text)-mostPrinted):]
	return len(b), nil
}

func (p *Printout) String() string { return string(p.text) }

// LastLine is where a program that has failed says why. It is "" if nothing was printed.
func (p *Printout) LastLine() string {
	text := strings.TrimSpace(p.String())
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
