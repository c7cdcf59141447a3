package asmgen

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An instruction has a template for each architecture, with "; " between lines. {i} stands for
// operand i: an integer register, a Y or Z register, or the number of the NEON register with lanes 0 to 3.
// {ix} and {iy} are the X and Y registers, and {ih} the number of the NEON register with lanes 4 to 7.
type instruction struct {
	amd64, arm64 string
	operands     []*value
}

// both repeats an arm64 template for lanes 4 to 7.
func both(template string) string {
	return template + "; " + strings.ReplaceAll(template, "}", "h}")
}

func (in instruction) amd64Lines() []string {
	lines := in.expand(in.amd64, func(v *value, suffix string) string {
		switch {
		case v.bank == integer:
			return amd64Integers[v.register]
		case suffix != "":
			return fmt.Sprint(strings.ToUpper(suffix), v.register)
		case v.wide:
			return fmt.Sprint("Z", v.register)
		default:
			return fmt.Sprint("Y", v.register)
		}
	})
	for i, line := range lines {
		lines[i] = encodeEVEX(line)
	}
	return lines
}

// evexOpcodes are the instructions on three Z registers that Go's assembler lacks. All are in map 0F38.
var evexOpcodes = map[string]struct{ prefix, opcode int }{"VDPBF16PS": {2, 0x52}, "VCVTNE2PS2BF16": {3, 0x72}}

func encodeEVEX(line string) string {
	var mnemonic string
	var rm, v, reg int
	_, err := fmt.Sscanf(line, "%s Z%d, Z%d, Z%d", &mnemonic, &rm, &v, &reg)
	code, lacking := evexOpcodes[mnemonic]
	if err != nil || !lacking {
		return line
	}
	inverted := func(register, bit int) int { return ^register >> bit & 1 }
	p0 := inverted(reg, 3)<<7 | inverted(rm, 4)<<6 | inverted(rm, 3)<<5 | inverted(reg, 4)<<4 | 2
	p1, p2 := ^v&15<<3|4|code.prefix, 0x40|inverted(v, 4)<<3
	return fmt.Sprintf("LONG $0x%02x%02x%02x62; WORD $0x%02x%02x // %s", p2, p1, p0, 0xc0|reg&7<<3|rm&7, code.opcode, line)
}

func (in instruction) arm64Lines() []string {
	lines := in.expand(in.arm64, func(v *value, suffix string) string {
		switch {
		case v.bank == integer:
			return fmt.Sprint("R", v.register)
		case suffix == "h":
			return fmt.Sprint(2*v.register + 1)
		default:
			return fmt.Sprint(2 * v.register)
		}
	})
	for i, line := range lines {
		lines[i] = encodeNEON(line)
	}
	return lines
}

var placeholder = regexp.MustCompile(`\{\d[xyh]?\}`)

func (in instruction) expand(template string, name func(v *value, suffix string) string) []string {
	return strings.Split(placeholder.ReplaceAllStringFunc(template, func(p string) string {
		return name(in.operands[p[1]-'0'], p[2:len(p)-1])
	}), "; ")
}

// neonOpcodes are the instructions on four float32 lanes that Go's assembler lacks.
var neonOpcodes = map[string]int{
	"VFADD": 0x4e20d400, "VFSUB": 0x4ea0d400, "VFMUL": 0x6e20dc00, "VFDIV": 0x6e20fc00,
	"VFMAX": 0x4e20f400, "VFMIN": 0x4ea0f400, "VFABS": 0x4ea0f800, "VFSQRT": 0x6ea1f800,
	"VSCVTF": 0x4e21d800, "VFCVTNS": 0x4e21a800,
}

var neonRegister = regexp.MustCompile(`V(\d+)\.S4`)

func encodeNEON(line string) string {
	mnemonic, _, _ := strings.Cut(line, " ")
	word, lacking := neonOpcodes[mnemonic]
	if !lacking {
		return line
	}
	registers := neonRegister.FindAllStringSubmatch(line, -1)
	shifts := []int{16, 5, 0}[3-len(registers):] // The fields Rm, Rn and Rd.
	for i, match := range registers {
		number, _ := strconv.Atoi(match[1]) // The pattern matches only digits.
		word |= number << shifts[i]
	}
	return fmt.Sprintf("WORD $0x%08x // %s", word, line)
}

var move = regexp.MustCompile(`^V?MOV\w* (\S+), (\S+)$`)

// amd64Listing starts with a jump to the wide kernel, if there is one.
func (k *Kernel) amd64Listing() string {
	narrow := k.listing(instruction.amd64Lines)
	if k.wide == nil {
		return narrow
	}
	test := "MOVQ ·lanesInUse(SB), AX\n\tCMPL (AX)"
	if k.chosenLanes != "" {
		test = "CMPQ " + k.chosenLanes
	}
	return fmt.Sprintf("\t%s, $%d\n\tJEQ wide\n%swide:\n%s", test, WideLanes, narrow, k.wide.listing(instruction.amd64Lines))
}

func (k *Kernel) listing(lines func(instruction) []string) string {
	var text strings.Builder
	for _, in := range append(k.code, instruction{amd64: "VZEROUPPER; RET", arm64: "RET"}) {
		for _, line := range lines(in) {
			if m := move.FindStringSubmatch(line); line == "" || m != nil && m[1] == m[2] {
				continue
			}
			if !strings.HasSuffix(line, ":") {
				line = "\t" + line
			}
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}
