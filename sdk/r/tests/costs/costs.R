# Methods whose measured times run.R holds against the same calls timed by hand.

generate <- function(context) list(X = matrix(sin(1:4000), 200), y = cos(1:200))

nothing <- function(data, context) list()

# Well under a millisecond.
ridge <- function(data, context) list(x = sum(solve(crossprod(data$X) + diag(20), crossprod(data$X, data$y))))

# About 20 ms each, in small objects, in short vectors and in arithmetic alone.
lists <- function(data, context) {
  x <- 0
  for (i in seq_len(3000)) x <- x + sum(vapply(list(a = i, b = c(i, 1)), length, 1L))
  list(x = x)
}

descent <- function(data, context) {
  beta <- numeric(20)
  for (i in seq_len(1000)) beta <- beta - 1e-4 * crossprod(data$X, data$X %*% beta - data$y)
  list(x = sum(beta))
}

loop <- function(data, context) {
  x <- 0
  for (i in seq_len(5e5)) x <- x + sqrt(i)
  list(x = x)
}

# The microseconds of one call when no check is due, written out in full and with the function at hand.
record <- function(data, context) {
  calls <- 4000
  at_hand <- context$trace$record
  began <- Sys.time()
  for (k in seq_len(calls)) context$trace$record(k, data, gap = 0.5)
  halfway <- Sys.time()
  for (k in calls + seq_len(calls)) at_hand(k, data, gap = 0.5)
  each <- diff(as.numeric(c(began, halfway, Sys.time()))) * 1e6 / calls
  list(x = each[[1L]], at_hand = each[[2L]])
}

evaluate <- function(data, result, context) result
