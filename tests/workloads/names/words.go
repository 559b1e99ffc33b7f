// SPDX-License-Identifier: GPL-2.0-or-later
package main

import (
	"os"
	"sort"
)

func main() {
	sort.Strings(os.Args)
	println(os.Args[0])
}
