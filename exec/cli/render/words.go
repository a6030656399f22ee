package render

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Bytes spells a size.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// span spells time that passed or is to come.
func span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	}
}
