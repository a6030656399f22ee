package build_test

import (
	"testing"

	"metewand/fixtures/need"
	"metewand/rules/record"
)

func TestProgressCallsNothingCachedBeforeItIsFound(t *testing.T) {
	t.Parallel()
	options := project(t, []byte(plainCode), need.Python(t), "{}", oneShot, 1)
	reports := 0
	options.Events = func(event record.Event) {
		if event.Progress != nil {
			reports++
			if cached := event.Progress.Actions[record.Materialize].Cached; cached > 0 {
				t.Errorf("a first build has %d cached datasets", cached)
			}
		}
	}
	if result := mustBuild(t, options); reports == 0 || result.Actions[record.Materialize].Ran != 10 {
		t.Errorf("%d reports, and in the end %+v", reports, result.Actions)
	}
}
