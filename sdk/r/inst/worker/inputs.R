# Values on their way into a worker. Only the latest are kept, since any other would count towards peak memory.

inputs <- new.env()

hold_inputs <- function(request) {
  for (name in c("dataset_dir", "problem_dir")) {
    folder <- request[[name]]
    if (identical(folder, inputs[[name]]$folder)) next
    inputs[[name]] <- NULL
    if (!is.null(folder)) inputs[[name]] <- list(folder = folder, value = load(folder))
  }
}

# Returns inputs that no other call has touched. R code cannot change a value in place, but compiled code and
# data.table do. So only the first call of a fork, whose memory is its own, goes without a copy.
take_inputs <- function(request) {
  hold_inputs(request)
  data <- if (is.null(inputs$dataset_dir)) no_fields else inputs$dataset_dir$value
  taken <- list(data = data, prepared = inputs$problem_dir$value)
  if (!isTRUE(worker$owns_inputs)) return(deep_copy(taken))
  worker$owns_inputs <- FALSE
  inputs$dataset_dir <- inputs$problem_dir <- NULL
  taken
}

deep_copy <- function(value) {
  if (is.null(value)) return(NULL)
  if (isS4(value)) return(unserialize(serialize(value, NULL, xdr = FALSE)))
  copy <- if (is.list(value)) lapply(unclass(value), deep_copy) else c(unclass(value), use.names = FALSE)
  if (!is.null(attributes(value))) attributes(copy) <- lapply(attributes(value), c)
  copy
}
