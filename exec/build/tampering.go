package build

import "metewand/rules/record"

// intact reports whether the folders that were handed out for the nodes are unchanged.
func intact(inputs ...*node) bool {
	for _, n := range inputs {
		if n == nil {
			continue
		}
		n.mu.Lock()
		folder := n.folder
		n.mu.Unlock()
		if folder != nil && !folder.Intact() {
			return false
		}
	}
	return true
}

// Stored failures are known by tamperedMessage, so its words must stay.
const tamperedMessage = "the files of the dataset or its preparation were changed during this call; they are read-only, so write in context.output_dir instead"

func markTampered(action *record.Action) {
	cause := record.WorkerError
	if action.Kind == record.Evaluate {
		cause = record.EvaluatorError
	}
	action.Failure = &record.Failure{Cause: cause, Message: tamperedMessage}
	action.Output, action.Evaluation, action.Exclusion = nil, nil, nil
}

func isTampered(action *record.Action) bool {
	return action.Failure != nil && action.Failure.Message == tamperedMessage
}
