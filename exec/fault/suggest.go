package fault

import (
	"iter"
	"strings"
)

// Suggest returns ". Maybe you meant: NAME" for the known name nearest to a misspelt one, or "" if none is near.
func Suggest(misspelt string, known iter.Seq[string]) string {
	best, bestDistance := "", min(len(misspelt)/3+1, 4)+1
	for name := range known {
		if max(len(name)-len(misspelt), len(misspelt)-len(name)) > bestDistance {
			continue
		}
		distance := editDistance(strings.ToLower(misspelt), strings.ToLower(name))
		if distance < bestDistance || distance == bestDistance && name < best {
			best, bestDistance = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return ". Maybe you meant: " + best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
