# Estimates the center of a sample that has outliers.
#
# Edit a function and run `metewand build` again: only what the edit touches
# runs.

# Makes one dataset, from its parameters and its seed.
generate <- function(context) {
  set.seed(context$small_seed)
  n <- context$parameters$n
  truth <- runif(1, -1, 1)
  spread <- ifelse(runif(n) < context$parameters$outliers, 20, 1)
  list(values = rnorm(n, truth, spread), truth = truth)
}

# A method gets the data and returns a result. This call is what is timed.
sample_median <- function(data, context) {
  list(estimate = median(data$values))
}

# Moves the estimate by the mean of the clipped residuals until it settles.
huber <- function(data, context) {
  limit <- context$parameters$threshold
  estimate <- 0
  for (iteration in seq_len(100)) {
    step <- mean(pmax(-limit, pmin(limit, data$values - estimate)))
    estimate <- estimate + step
    if (abs(step) < 1e-4) break
  }
  list(estimate = estimate)
}

# Judges a result, without knowing which method made it.
evaluate <- function(data, result, context) {
  list(error = abs(result$estimate - data$truth))
}
