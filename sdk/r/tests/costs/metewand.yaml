# What run.R builds.
version: 1
name: costs
datasets:
  waves: {function: "costs.R:generate"}
problems:
  idle:
    result: &fields {x: {type: number, optional: true}, at_hand: {type: number, optional: true}}
    metrics: *fields
    instrumented-scopes: {loop: the calls of record}
    evaluator: {function: "costs.R:evaluate"}
implementations:
  nothing: {function: "costs.R:nothing"}
  ridge: {function: "costs.R:ridge"}
  lists: {function: "costs.R:lists"}
  descent: {function: "costs.R:descent"}
  loop: {function: "costs.R:loop"}
  record: {function: "costs.R:record"}
experiments:
  - name: forked
    problem: idle
    datasets: [waves]
    implementations: &methods [nothing, ridge, lists, descent, loop]
    measurement-repetitions: 7
  - name: reused
    problem: idle
    datasets: [waves]
    implementations: *methods
    measurement-repetitions: 7
    execution-policy: reused
  - {name: traced, problem: idle, implementations: [record], measurement-repetitions: 3, observation-policy: traced}
execution-policies:
  reused: {worker-reuse: true, warmup-runs: 1}
observation-policies:
  traced:
    kind: profile
    default: {delivery: buffered_profile, instrumented-scope: loop, check-schedule: {indices: [1000000]}}
