# What evaluators and `applicable` callbacks return.

verdicts <- c("invalid", "reached", "not_reached", "not_required")

evaluation <- function(metrics, verdict) {
  if (!is_metrics(metrics)) stop("evaluation(metrics, verdict) takes a named list of metrics first")
  if (!is_string(verdict) || !verdict %in% verdicts) {
    stop("the verdict ", deparse1(verdict), " is not one of ", paste(quoted(verdicts), collapse = ", "))
  }
  structure(list(metrics = metrics, verdict = verdict), class = "metewand_evaluation")
}

exclusion <- function(code, message) {
  if (!is_string(code) || !nzchar(code) || !is_string(message)) {
    stop("exclusion takes a code and a message, such as exclusion(\"too_large\", \"at most 100 rows\")")
  }
  structure(list(code = code, message = message), class = "metewand_exclusion")
}

is_string <- function(x) is.character(x) && length(x) == 1L && !is.na(x)

is_metrics <- function(x) !is.null(names(x)) || is.list(x) && length(x) == 0L
