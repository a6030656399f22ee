# Turns what the user's code returned into a reply.

result_frame <- "{\"type\":\"result\""

applicable_reply <- function(answer) {
  if (is.null(answer)) return(result_frame)
  if (!inherits(answer, "metewand_exclusion")) {
    malformed("`applicable` returned ", glimpse(answer), "; return NULL, or metewand::exclusion(code, message)")
  }
  sprintf(
    "%s,\"exclusion\":{\"code\":%s,\"message\":%s}", result_frame,
    any_quoted(substr(answer$code, 1L, 256L)), any_quoted(substr(answer$message, 1L, 8192L))
  )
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
