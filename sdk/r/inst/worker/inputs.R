# Values on their way into a worker. Only the latest are kept, since any other would count towards peak memory.

loaded <- new.env()
# Above this, a spare copy or what is left over from loading would show in a method's peak memory.
large_bytes <- 2^23

hold_inputs <- function(request) {
  for (name in c("dataset_dir", "problem_dir")) {
    folder <- request[[name]]
    if (identical(folder, loaded[[name]]$folder)) next
    was_large <- isTRUE(loaded[[name]]$large)
    loaded[[name]] <- NULL
    if (!is.null(folder)) {
      large <- sum(file.size(list.files(folder, full.names = TRUE))) > large_bytes
      loaded[[name]] <- list(folder = folder, large = large, value = unwatched(load(folder)))
    }
    if (was_large || isTRUE(loaded[[name]]$large)) gc(FALSE)
  }
}

# Returns inputs that no other call has touched. R code cannot change a value in place, but compiled code and
# data.table do. So a call gets a copy, or else the value itself, which the next call has to load again.
take_inputs <- function(request) {
  hold_inputs(request)
  take <- function(name) {
    held <- loaded[[name]]
    spares_copy <- isTRUE(worker$is_new_fork) || isTRUE(held$large) && worker$role != "evaluator"
    if (!spares_copy) return(deep_copy(held$value))
    loaded[[name]] <- NULL
    held$value
  }
  data <- if (is.null(loaded$dataset_dir)) no_fields else take("dataset_dir")
  taken <- list(data = data, prepared = take("problem_dir"))
  worker$is_new_fork <- FALSE
  taken
}

deep_copy <- function(value) {
  if (is.null(value)) return(NULL)
  if (isS4(value)) return(unserialize(serialize(value, NULL, xdr = FALSE)))
  copy <- if (is.list(value)) lapply(unclass(value), deep_copy) else c(unclass(value), use.names = FALSE)
  if (!is.null(attributes(value))) attributes(copy) <- lapply(attributes(value), c)
  # Otherwise they would count as given, and show in as.matrix().
  if (is.data.frame(value)) attr(copy, "row.names") <- .set_row_names(nrow(value))
  copy
}
