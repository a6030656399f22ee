nothing <- function(data, context) list()

microseconds <- function(code) {
  began <- Sys.time()
  force(code)
  (as.numeric(Sys.time()) - as.numeric(began)) * 1e6
}

# Its own clock, to hold against the engine's.
work <- function(data, context) list(by_hand_us = microseconds(for (i in seq_len(1e6)) sqrt(i)))

# The cost of one call when no check is due.
record <- function(data, context) {
  calls <- 5000
  list(by_hand_us = microseconds(for (k in seq_len(calls)) context$trace$record(k, data, gap = 0.5)) / calls)
}

evaluate <- function(data, result, context) result
