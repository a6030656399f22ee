# The SDK's own costs: metewand -C sdk/r/tests/costs build --remeasure
version: 1
name: costs
problems:
  idle:
    result: {by_hand_us: {type: number, optional: true}}
    metrics: {by_hand_us: {type: number, optional: true}}
    instrumented-scopes: {loop: the calls of record}
    evaluator: {function: "costs.R:evaluate"}
implementations:
  nothing: {function: "costs.R:nothing"}
  solve: {function: "costs.R:work"}
  record: {function: "costs.R:record"}
experiments:
  - {name: forked, problem: idle, implementations: [nothing, solve], measurement-repetitions: 100}
  - {name: reused, problem: idle, implementations: [nothing], measurement-repetitions: 100, execution-policy: reused}
  - {name: traced, problem: idle, implementations: [record], observation-policy: traced}
execution-policies:
  reused: {worker-reuse: true, warmup-runs: 1}
observation-policies:
  traced:
    kind: profile
    default: {delivery: buffered_profile, instrumented-scope: loop, check-schedule: {indices: [1000000]}}
