package column

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Choose reads a list of names, numbers and ranges, such as "Fp1,Fp2", "2-9" or "Fp1-O2", and returns
// the indexes of those columns in rising order. numbers gives the number by which the user knows each name.
func Choose(list string, names []string, numbers []int) ([]int, error) {
	c := chooser{names, numbers}
	var chosen []int
	for item := range strings.SplitSeq(list, ",") {
		first, last, err := c.span(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		for i := min(first, last); i <= max(first, last); i++ {
			chosen = append(chosen, i)
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}

type chooser struct {
	names   []string
	numbers []int
}

// named prefers the name as it is spelt. It returns -1 if there is none.
func (c chooser) named(name string) int {
	if i := slices.Index(c.names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(c.names, func(other string) bool { return strings.EqualFold(name, other) })
}

func (c chooser) numbered(text string) int {
	n, _ := strconv.Atoi(text) // No column has the number 0.
	return slices.Index(c.numbers, n)
}

func (c chooser) span(item string) (first, last int, err error) {
	switch named, numbered := c.named(item), c.numbered(item); {
	case named >= 0 && numbered >= 0 && named != numbered:
		return 0, 0, fmt.Errorf("%s is the name of column %d and the number of another: write %[2]d-%[2]d or %[1]s-%[1]s", item, c.numbers[named])
	case named >= 0 && slices.Contains(c.names[named+1:], c.names[named]):
		return 0, 0, fmt.Errorf("several columns are called %q: give their numbers", item)
	case named >= 0 || numbered >= 0:
		return max(named, numbered), max(named, numbered), nil
	}
	for i, r := range item {
		if r != '-' {
			continue
		}
		from, to := strings.TrimSpace(item[:i]), strings.TrimSpace(item[i+1:])
		for _, find := range []func(string) int{c.numbered, c.named} {
			first, last = find(from), find(to)
			if first >= 0 && last >= 0 {
				return first, last, nil
			}
		}
	}
	return 0, 0, fmt.Errorf("there is no channel %q: they run from %d (%.40q) to %d (%.40q)",
		item, c.numbers[0], c.names[0], c.numbers[len(c.names)-1], c.names[len(c.names)-1])
}
