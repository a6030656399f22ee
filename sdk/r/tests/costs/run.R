# Prints the SDK's own costs, as medians: Rscript sdk/r/tests/costs/run.R [METEWAND [ROUNDS]]
# Each round builds this folder's benchmark anew, and times each method by hand in new processes.

argument <- function(i, default) if (length(commandArgs(TRUE)) >= i) commandArgs(TRUE)[[i]] else default
program <- argument(1L, "metewand")
rounds <- as.integer(argument(2L, 5L))
methods <- c("nothing", "ridge", "lists", "descent", "loop")

here <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
project <- tempdir()
stopifnot(file.copy(file.path(here, c("costs.R", "metewand.yaml")), project))
Sys.setenv(OMP_NUM_THREADS = 1L, OPENBLAS_NUM_THREADS = 1L, MKL_NUM_THREADS = 1L)

output_of <- function(program, ...) {
  output <- system2(program, shQuote(c(...)), stdout = TRUE, stderr = file.path(project, "errors"))
  if (!is.null(attr(output, "status"))) stop(paste(c(output, readLines(file.path(project, "errors"))), collapse = "\n"))
  output
}

measured <- function() {
  output_of(program, "-C", project, "build", "--remeasure")
  rows <- read.csv(text = output_of(program, "-C", project, "export", "--format=csv"))
  rows[c("experiment", "implementation", "wall_time_ns", "metrics.x", "metrics.at_hand")]
}

# The first call and the second, in milliseconds. Like a worker, it compiles and collects before the clock starts.
by_hand <- function(method) {
  code <- bquote({
    source(.(file.path(project, "costs.R")))
    method <- compiler::cmpfun(get(.(method)))
    compiler::enableJIT(0L)
    data <- generate()
    for (call in 1:2) {
      gc(full = FALSE)
      began <- .Internal(Sys.time())
      method(data, NULL)
      ended <- .Internal(Sys.time())
      cat((ended - began) * 1e3, "\n")
    }
  })
  writeLines(deparse(code), script <- file.path(project, "by-hand"))
  as.numeric(output_of("Rscript", "--vanilla", script))
}

rows <- hands <- NULL
for (round in seq_len(rounds)) {
  rows <- rbind(rows, measured())
  hands <- cbind(hands, vapply(rep(methods, 3L), by_hand, numeric(2L)))
}

wall <- with(rows, tapply(wall_time_ns / 1e6, list(implementation, experiment), median))[methods, ]
hand <- apply(hands, 1L, tapply, colnames(hands), median)[methods, ]
print(round(digits = 2L, cbind(
  "forked, ms" = wall[, "forked"], "first by hand" = hand[, 1L], ratio = wall[, "forked"] / hand[, 1L],
  "reused, ms" = wall[, "reused"], "second by hand" = hand[, 2L], ratio = wall[, "reused"] / hand[, 2L]
)))
with(rows[rows$experiment == "traced", ], cat(sprintf(
  "\ncontext$trace$record: %.1f microseconds; with the function at hand: %.1f\n",
  median(metrics.x, na.rm = TRUE), median(metrics.at_hand, na.rm = TRUE)
)))
