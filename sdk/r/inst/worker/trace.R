# Buffered profiles: the points that one run of a method records.

# Outside a buffered profile nothing is kept, so one function serves every policy.
ignore_point <- function(index, snapshot = NULL, ...) TRUE

limit_in <- function(plan, name) if (is.null(plan[[name]]) || plan[[name]] == 0) Inf else plan[[name]]

# A recorder is an environment, and that of its own copy of `record`, which so reaches its state quickly.
new_recorder <- function(plan, shape) {
  schedule <- sort(unlist(plan[["indices"]]))
  max_points <- limit_in(plan, "max_points")
  room <- min(max_points, 10000) # The points may outgrow it, only more slowly.
  recorder <- list2env(parent = topenv(), list(
    plan = plan, shape = shape, schedule = schedule, target = plan[["target"]],
    due = c(schedule, if (is.finite(limit_in(plan, "every"))) 0, -Inf)[[1L]],
    max_points = max_points, max_seconds = limit_in(plan, "max_time_ns") / 1e9,
    snapshots_left = limit_in(plan, "max_snapshots"), bytes_left = limit_in(plan, "max_bytes"),
    count = 0L, indices = numeric(room), times = numeric(room), metrics = vector("list", room),
    snapshots = character(), known_names = "",
    origin = NULL, # when the clock would have started, had it never stood still
    elapsed = NULL, open = FALSE, stop_reason = ""
  ))
  recorder$recorder <- recorder
  recorder$record <- as.function(c(formals(record), .Internal(bodyCode(record))), recorder) # still compiled
  recorder
}

record <- function(index, snapshot = NULL, ...) {
  # Arguments are lazy, and computing these is the method's work.
  own <- list(...)
  index
  time <- .Internal(Sys.time()) - origin
  if (!open) return(closed_trace(recorder))
  if (time > max_seconds) return(end_trace(recorder, "max_active_time"))
  check_index(index)
  kept <- if (length(own) > 0L) kept_metrics(own, recorder) else ""
  is_due <- index >= due | (if (is.null(target)) FALSE else meets(own, target))
  if (is_due) if (!take_snapshot(recorder, index, own, snapshot)) return(FALSE)
  count <<- count + 1L
  indices[[count]] <<- index
  times[[count]] <<- time
  metrics[[count]] <<- kept
  if (count >= max_points) end_trace(recorder, "max_trace_points")
  origin <<- .Internal(Sys.time()) - time
  open
}

check_index <- function(x) {
  is_whole <- is.numeric(x) && length(x) == 1L && is.finite(x) && x == trunc(x) && abs(x) <= 2^53
  if (!is_whole) stop("trace$record takes a whole number first, such as the iteration, not ", glimpse(x), call. = FALSE)
}

start_trace <- function(recorder) {
  recorder$open <- TRUE
  recorder$origin <- .Internal(Sys.time())
}

finish_trace <- function(recorder) {
  recorder$elapsed <- .Internal(Sys.time()) - recorder$origin
  recorder$open <- FALSE
}

closed_trace <- function(recorder) {
  if (is.null(recorder$origin)) {
    stop("context$trace$record belongs in the method's `function`, not in its `prepare`", call. = FALSE)
  }
  FALSE
}

end_trace <- function(recorder, reason) {
  if (recorder$stop_reason == "") recorder$stop_reason <- reason
  recorder$open <- FALSE
}

# Plain numbers under names that have been checked cannot fail to encode, so that waits until after the run.
kept_metrics <- function(own, recorder) {
  plain <- identical(names(own), recorder$known_names)
  for (metric in own) plain <- plain & is.numeric(metric) & length(metric) == 1L & !is.object(metric)
  if (plain) return(own)
  if (is.null(names(own))) malformed("the trace's metrics need names, as in record(k, gap = gap)")
  text <- our_code(encode(own, NULL, NULL, "the trace's metrics"))
  if (nchar(text, "bytes") > max_inline) {
    malformed("the metrics of one trace point are limited to 32 KiB; put arrays in its snapshot")
  }
  recorder$known_names <- names(own)
  text
}

meets <- function(own, target) {
  value <- own[[target$metric]]
  is.numeric(value) && length(value) == 1L && !is.na(value) &&
    (if (target$direction == "at_least") value >= target$threshold else value <= target$threshold)
}

# Returns FALSE if the snapshot does not fit, and its point is to be dropped.
take_snapshot <- function(recorder, index, own, snapshot) {
  if (is.null(snapshot)) return(TRUE)
  value <- if (is.function(snapshot)) snapshot() else snapshot
  if (!our_code(store_snapshot(recorder, value))) return(end_trace(recorder, "max_buffer_bytes"))
  if (!is.null(recorder$target) && meets(own, recorder$target)) recorder$target <- NULL
  recorder$snapshots_left <- recorder$snapshots_left - 1
  if (recorder$snapshots_left == 0) end_trace(recorder, "max_observations")
  if (index >= recorder$due) advance_schedule(recorder, index)
  TRUE
}

store_snapshot <- function(recorder, value) {
  name <- sprintf("%d", recorder$count)
  folder <- file.path(recorder$plan[["dir"]], name)
  has_files <- FALSE
  made <- function() {
    if (!has_files) has_files <<- dir.create(folder)
    folder
  }
  fields <- deliver(value, made, recorder$shape, "snapshot")
  size <- max(0L, nchar(fields, "bytes") - nchar(",\"value\":"))
  if (has_files) {
    size <- size + sum(file.size(list.files(folder, full.names = TRUE)))
    fields <- sprintf("%s,\"dir\":\"%s\"", fields, name)
  }
  recorder$bytes_left <- recorder$bytes_left - size
  fits <- recorder$bytes_left >= 0
  if (fits) recorder$snapshots[[recorder$count + 1L]] <- fields else unlink(folder, recursive = TRUE)
  fits
}

advance_schedule <- function(recorder, index) {
  every <- limit_in(recorder$plan, "every")
  if (length(recorder$schedule) > 0L) {
    recorder$due <- min(Inf, recorder$schedule[recorder$schedule > index])
    if (recorder$due == Inf && is.null(recorder$plan[["target"]])) end_trace(recorder, "schedule_exhausted")
  } else if (is.finite(every)) {
    recorder$due <- (index %/% every + 1) * every
  }
}

report_trace <- function(recorder) {
  points <- seq_len(recorder$count)
  # R's clock is the time of day, which may be set back.
  nanoseconds <- cummax(c(0, recorder$times[points], recorder$elapsed))[-1L] * 1e9
  metrics <- vapply(recorder$metrics[points], function(own) if (is.list(own)) encode(own) else own, "")
  metrics[nzchar(metrics)] <- paste0(",\"metrics\":", metrics[nzchar(metrics)])
  snapshots <- recorder$snapshots[points]
  snapshots[is.na(snapshots)] <- ""
  starts <- sprintf("{\"index\":%.0f,\"time_ns\":%.0f", recorder$indices[points] + 0, nanoseconds[points])
  send_batches("trace", "points", paste0(starts, metrics, snapshots, "}", recycle0 = TRUE))
  if (!is.null(recorder$elapsed)) {
    last <- "{\"type\":\"trace\",\"instrumented_time_ns\":%.0f,\"stop\":\"%s\"}"
    send(sprintf(last, max(nanoseconds), recorder$stop_reason))
  }
}
