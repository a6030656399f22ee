package heap

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var atStart uint64

func init() { atStart = percent() }

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	if atStart != firstPercent {
		t.Fatalf("before any collection the percentage is %d", atStart)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percent() != 100; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("after a collection the percentage is still %d", percent())
		}
	}
}
