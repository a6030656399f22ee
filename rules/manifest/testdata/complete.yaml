# Uses every kind of definition. The tests edit it, a line at a time.
version: 1
name: ridge

datasets:
  random:
    function: data.py:generate
    parameters:
      n: {type: integer, minimum: 1, grid: [10, 20]}
      noise: {type: number, default: 0.1}
      draw: {type: integer, range: {start: 0, count: 3}, replicate: true}
  houses: {file: data/houses.csv, delimiter: ";", missing-values: [NULL, -999]}
  wine: {url: "https://example.org/wine.svm.bz2?raw=1", sha256: "AB00000000000000000000000000000000000000000000000000000000000000"}
  folds:
    function: data.py:split
    from: random
    parameters: {fold: {type: integer, grid: [0, 1]}}

problems:
  ridge:
    parameters: {alpha: {type: number, grid: [1, 0.5]}}
    preparation: {function: problem.py:prepare}
    dataset: {X: array, y: array}
    evaluator-only: [truth]
    result: {w: {type: array, items: number}}
    metrics: {loss: number, gap: {type: number, optional: true}}
    semantics: {one_shot_completion: {gap: 1e-6}}
    instrumented-scopes: {loop: the iterations}
    reference-cases:
      - dataset: {X: [[1.0, 0], [0, 1e300]], y: [.nan, -.inf]}
        problem-parameters: {alpha: 2}
        result: {w: [0, 0]}
        expected-metrics: {loss: 0}
        expected-verdict: reached
    evaluator: {function: problem.py:evaluate}

implementations:
  descent:
    function: descent.py:solve
    label: Gradient descent (déjà vu)
    sources: [tables/*.txt]
    tools: [gzip]
    parameters: {momentum: {type: boolean, default: false}}
  qr:
    prepare: qr.R:setup
    function: qr.R:solve.qr
    applicable: problem.py:applicable
    environment: r
  native:
    compile: {command: [cc, -O2, cg.c, -o, cg], outputs: [cg]}
    sources: [cg.c]
    worker: [./cg]
  tool:
    command: [solver, "{dataset_dir}", "--tol={parameters.tol}", 10]
    parameters: {tol: {type: number, default: 1e-6}}

experiments:
  - name: curves
    problem: ridge
    datasets: [random, folds]
    implementations: [descent, qr]
    seed: 7
    implementation-repetitions: 2
    measurement-repetitions: 3
    execution-policy: fair
    observation-policy: curve
    dataset-parameters: {random: {noise: {grid: [0.1, 1]}}}
    problem-parameters: {alpha: 0.1}
    implementation-parameters: {descent: {momentum: {value: true}}}
    cases:
      - name: usual
      - {name: weak, problem-parameters: {alpha: 0.01}}
  - {name: whole, problem: ridge, datasets: [houses], implementations: [native, tool], execution-policy: cold}

execution-policies:
  fair: {run-order: randomized, timeout: 30 s, memory: 8 GiB, gpus: 0}
  cold: {timing-scope: cold_end_to_end}

observation-policies:
  curve:
    kind: profile
    metric: gap
    threshold: 1e-8
    default:
      delivery: fresh_sequence
      schedule: {kind: geometric, field: steps, start: 1, ratio: 2, count: 4}
    implementations:
      descent: {delivery: buffered_profile, instrumented-scope: loop, check-schedule: {every: 10}}

environments:
  local: {kind: local, environment-variables: {FLAG: "1"}, inherit-variables: [TOKEN]}
  r: {kind: renv, project: .}
  pure: {kind: nix, installable: ".#python"}

worker-timeouts: {hello: 5 min, evaluate: 1 h}
