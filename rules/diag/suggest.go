package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Longer words are not misspellings of any name, and would be slow to compare.
const longestWord = 128

// Closest returns the known name of which word is most likely a misspelling.
func Closest(word string, known []string) (string, bool) {
	if len(word) > longestWord {
		return "", false
	}
	typed := fold(word)
	best, bestDistance := "", max(1, (len(typed)+1)/3)+1
	for _, name := range slices.Sorted(slices.Values(known)) {
		if len(name) > longestWord {
			continue
		}
		if distance := editDistance(typed, fold(name)); distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best, best != ""
}

// Suggest returns a hint for an unknown word: the closest known name, or else the choices.
func Suggest(word string, known []string) string {
	const mostListed = 12
	if name, found := Closest(word, known); found {
		return fmt.Sprintf("did you mean %q?", name)
	}
	if len(known) == 0 {
		return ""
	}
	names := slices.Sorted(slices.Values(known))
	if len(names) > mostListed {
		names = append(names[:mostListed], "…")
	}
	return "the choices are " + strings.Join(names, ", ")
}

func fold(word string) []rune {
	return []rune(strings.ReplaceAll(strings.ToLower(word), "_", "-"))
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, previous, row = previous, row, older
	}
	return previous[len(b)]
}
