package manifest

// The keys of each kind of mapping. A test holds manifest.schema.json and docs/manifest.md to these lists.
const (
	manifestKeys = "version name datasets problems implementations experiments execution-policies observation-policies " +
		"environments worker-timeouts"

	workerKeys         = "function worker compile sources tools environment"
	compileKeys        = "command outputs"
	parameterKeys      = "parameters parameter-schema"
	implementationKeys = workerKeys + " " + parameterKeys + " prepare convert reset applicable command label"

	generatedKeys = workerKeys + " " + parameterKeys + " from"
	storedKeys    = "file url sha256 format encoding delimiter decimal thousands skip-rows header missing-values text-columns " +
		"features first-index"
	datasetKeys = generatedKeys + " " + storedKeys

	contractKeys = parameterKeys + " preparation dataset dataset-schema evaluator-only result result-schema metrics metric-schema " +
		"semantics allowed-timing-scopes instrumented-scopes reference-cases evaluator"
	problemKeys       = contractKeys + " contract"
	referenceCaseKeys = "name dataset problem-parameters result expected-metrics expected-verdict metric-tolerance"
	toleranceKeys     = "absolute relative"

	// declarationKeys are what a parameter has beyond a field's keywords.
	declarationKeys = "grid range replicate"
	axisKeys        = "value grid range"
	rangeKeys       = "start count step"

	caseKeys       = "name datasets implementations dataset-parameters problem-parameters implementation-parameters"
	experimentKeys = caseKeys + " problem seed implementation-repetitions measurement-repetitions execution-policy " +
		"observation-policy cases"

	executionPolicyKeys = "timing-scope run-order max-concurrency threads worker-start worker-reuse warmup-runs timeout cpus gpus " +
		"memory network isolation enforcement"
	profileKeys = "metric direction threshold patience min-improvement max-observations max-active-time max-trace-points " +
		"max-buffer-bytes default implementations"
	observationPolicyKeys = profileKeys + " kind"
	bindingKeys           = "delivery schedule instrumented-scope check-schedule"
	scheduleKeys          = "kind field start ratio step count controls"
	checkScheduleKeys     = "every indices kind start ratio count"

	environmentKeys = "kind environment-variables inherit-variables python rscript project flake installable image sha256"
	timeoutKeys     = "hello reset shutdown materialize prepare execute evaluate"
)
