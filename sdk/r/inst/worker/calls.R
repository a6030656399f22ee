# One call of the user's code for each kind of request.

result_frame <- "{\"type\":\"result\""
no_fields <- structure(list(), names = character())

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
  answer <- user_code(worker$callbacks[["applicable"]](data, context))
  if (is.null(answer)) return(result_frame)
  if (!inherits(answer, "metewand_exclusion")) {
    malformed("`applicable` returned ", glimpse(answer), "; return NULL, or metewand::exclusion(code, message)")
  }
  sprintf(
    "%s,\"exclusion\":{\"code\":%s,\"message\":%s}", result_frame,
    any_quoted(substr(answer$code, 1L, 256L)), any_quoted(substr(answer$message, 1L, 8192L))
  )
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
  if (is.null(names(node))) return(json_list(texts))
  paste0("{", paste0(quoted(names(node)), ":", texts, collapse = ",", recycle0 = TRUE), "}")
}

evaluation_reply <- function(answer, shape) {
  verdict <- ""
  if (inherits(answer, "metewand_evaluation")) {
    verdict <- sprintf(",\"verdict\":\"%s\"", answer$verdict)
    answer <- answer$metrics
  }
  if (!is_metrics(answer)) {
    malformed(
      "the evaluator returned ", glimpse(answer),
      "; return a named list of metrics, or metewand::evaluation(metrics, verdict)"
    )
  }
  metrics <- encode(if (is.data.frame(answer)) as.list(answer) else answer, NULL, shape, "metrics")
  if (nchar(metrics, "bytes") > max_frame - 1024L) {
    malformed("the metrics do not fit in a frame of 1 MiB; return summaries of large arrays")
  }
  paste0(result_frame, ",\"value\":", metrics, verdict)
}

glimpse <- function(value) strtrim(deparse(value, nlines = 1L), 60L)

result_reply <- function(value, request, name) {
  paste0(result_frame, deliver(value, function() request[["output_dir"]], request[["shape"]], name))
}

# Returns a value as a frame's field, with a leading comma; or writes it into folder(), and returns no text.
deliver <- function(value, folder, shape, name) {
  text <- encode(value, folder, shape, name)
  if (nchar(text, "bytes") <= max_inline) return(paste0(",\"value\":", text))
  write_file(file.path(folder(), "data.json"), charToRaw(text))
  ""
}

new_context <- function(request, role, visible, extra = NULL) {
  fields <- list(
    parameters = mapping_in(request, "parameters"), problem_parameters = mapping_in(request, "problem_parameters")
  )
  fields <- c(fields, request[visible[visible %in% names(request)]], extra)
  for (whose in c("", "parent_")) {
    if (!is.null(seed <- fields[[paste0(whose, "seed")]])) {
      fields[paste0(whose, c("seed", "small_seed"))] <- list(as.double(seed), as.integer(seed %/% 2^22))
    }
  }
  note_names(fields[c("parameters", "problem_parameters", "control", "semantics")])
  structure(fields, class = "metewand_context", role = role)
}

mapping_in <- function(request, name) if (length(request[[name]]) > 0L) revive(request[[name]]) else no_fields

as_problem <- function(request) {
  own <- request[[if (length(request[["parameters"]]) > 0L) "parameters" else "problem_parameters"]]
  request[c("parameters", "problem_parameters")] <- list(own, own)
  request
}
