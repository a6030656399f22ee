# One call of the user's code for each kind of request.

call_generator <- function(request) {
  context <- new_context(request, "a dataset", c("seed", "parent_seed", "dataset_dir", "output_dir"))
  context[["problem_parameters"]] <- NULL
  data <- take_inputs(request)$data
  generate <- worker$callbacks[["function"]]
  value <- if (is.null(request[["dataset_dir"]])) user_code(generate(context)) else user_code(generate(data, context))
  result_reply(value, request, "dataset")
}

call_preparation <- function(request) {
  context <- new_context(as_problem(request), "a preparation", c("dataset_dir", "output_dir"))
  data <- take_inputs(request)$data
  result_reply(user_code(worker$callbacks[["function"]](data, context)), request, "prepared")
}

call_applicable <- function(request) {
  context <- new_context(request, "`applicable`", "dataset_dir")
  data <- take_inputs(request)$data
  applicable_reply(user_code(worker$callbacks[["applicable"]](data, context)))
}

call_method <- function(request) {
  worker$last <- NULL
  is_new_fork <- isTRUE(worker$is_new_fork)
  inputs <- take_inputs(request)
  recorder <- if (!is.null(request[["trace"]])) new_recorder(request[["trace"]], request[["shape"]])
  worker$recorder <- recorder
  context <- new_context(request, "a method", c("seed", "dataset_dir", "output_dir"), list(
    prepared = inputs$prepared, problem_dir = request[["problem_dir"]], control = mapping_in(request, "control"),
    trace = list(record = if (is.null(recorder)) ignore_point else recorder$record)
  ))
  stage <- request[["pause"]]
  if (!is.null(stage)) settle_memory(is_new_fork)
  run <- user_code(run_method(worker$callbacks, inputs$data, context, if (is.null(stage)) "" else stage, recorder))
  worker$last <- list(run$state, context)
  if (is.null(run$result)) {
    malformed("`", if (is.null(worker$callbacks$convert)) "function" else "convert", "` returned NULL, not a result")
  }
  sprintf("%s,\"implementation_time_ns\":%.0f", result_reply(run$result, request, "result"), max(0, run$seconds) * 1e9)
}

run_method <- function(callbacks, data, context, stage, recorder) {
  solve <- callbacks[["function"]]
  if (stage == "before_prepare") pause()
  state <- if (is.null(callbacks$prepare)) data else callbacks$prepare(data, context)
  if (stage == "before_execute") pause()
  if (!is.null(recorder)) {
    on.exit(if (is.null(recorder$elapsed)) finish_trace(recorder))
    start_trace(recorder)
  }
  began <- .Internal(Sys.time())
  output <- solve(state, context)
  ended <- .Internal(Sys.time())
  if (!is.null(recorder)) finish_trace(recorder)
  result <- if (is.null(callbacks$convert)) output else callbacks$convert(output, context)
  list(state = state, result = result, seconds = ended - began)
}

call_reset <- function() {
  last <- worker$last
  worker$last <- NULL
  if (!is.null(last) && !is.null(worker$callbacks$reset)) user_code(worker$callbacks$reset(last[[1L]], last[[2L]]))
  "{\"type\":\"done\""
}

call_evaluator <- function(request) {
  inputs <- take_inputs(request)
  context <- new_context(as_problem(request), "an evaluator", c("dataset_dir", "result_dir"), list(
    prepared = inputs$prepared, problem_dir = request[["problem_dir"]], semantics = mapping_in(request, "semantics")
  ))
  result <- if (is.null(request[["result_dir"]])) {
    revive(unrounded(request[["result"]], attr(request, "text")))
  } else {
    load(request[["result_dir"]])
  }
  folder <- NULL
  on.exit(if (!is.null(folder)) unlink(folder, recursive = TRUE))
  attr(context, "make_result_dir") <- function() {
    if (is.null(folder)) {
      dir.create(folder <<- tempfile("result-"))
      write_file(file.path(folder, "data.json"), charToRaw(parsed_text(request[["result"]])))
    }
    folder
  }
  evaluation_reply(user_code(worker$callbacks[["function"]](inputs$data, result, context)), request[["shape"]])
}

# Writes again what jsonlite parsed, tags and all.
parsed_text <- function(node) {
  if (!is.list(node)) return(encode(node))
  texts <- vapply(node, parsed_text, "")
  if (is.null(names(node))) json_list(texts) else json_object(names(node), texts)
}
