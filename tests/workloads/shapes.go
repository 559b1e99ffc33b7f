// SPDX-License-Identifier: GPL-2.0-or-later
// One interface call nearly always goes to one method, which PGO can make a direct call.
package main

type shape interface{ area(scale int) int }

type square struct{ side int }
type line struct{}

func (s square) area(scale int) int {
	sum := 0
	for i := 0; i < 20; i++ {
		sum += s.side * s.side * scale % (i + 3)
	}
	return sum
}

func (line) area(int) int { return 0 }

//go:noinline
func total(shapes []shape, scale int) (sum int) {
	for _, s := range shapes {
		sum += s.area(scale)
	}
	return
}

func main() {
	shapes := []shape{line{}}
	for i := 0; i < 100; i++ {
		shapes = append(shapes, square{i})
	}
	sum := 0
	for i := 0; i < 30000; i++ {
		sum += total(shapes, i)
	}
	println(sum)
}
