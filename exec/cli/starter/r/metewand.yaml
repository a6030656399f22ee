# yaml-language-server: $schema=metewand.schema.json
version: 1
name: location

datasets:
  noisy:
    function: benchmark.R:generate
    parameters:
      n: {type: integer, minimum: 10, grid: [200000, 500000]}
      outliers: {type: number, minimum: 0, maximum: 1, default: 0.05}

problems:
  center:
    evaluator-only: [truth]  # the methods never see it
    result: {estimate: number}
    metrics: {error: number}
    evaluator: {function: benchmark.R:evaluate}

implementations:
  median:
    function: benchmark.R:sample_median
  huber:
    function: benchmark.R:huber
    parameters:
      threshold: {type: number, grid: [0.5, 1.5]}

experiments:
  - name: comparison
    problem: center
    datasets: [noisy]
    implementations: [median, huber]
    measurement-repetitions: 3
