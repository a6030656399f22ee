# Turns an error into a frame that shows the user's calls and not ours.

# In characters. JSON may spend six bytes on each, and the frame must hold both.
max_message <- 4096L
max_calls <- 60L

attempt <- function(code) tryCatch(withCallingHandlers(code, condition = keep_stack), error = error_reply)

# Sees each condition that the user's code leaves unhandled. stop() takes any kind, as in
# tryCatch(warning = function(w) stop(w)), and R would then end the process.
keep_stack <- function(condition) {
  is_error <- inherits(condition, "error")
  if (is_error || identical(sys.function(-1L), stop)) {
    worker$stack <- list(calls = sys.calls(), functions = lapply(seq_len(sys.nframe()), sys.function))
    if (!is_error) stop(conditionMessage(condition))
  }
}

error_reply <- function(condition) {
  stack <- worker$stack
  worker$stack <- NULL
  kinds <- c("malformed", "unsupported", "no_space")
  code <- c(kinds[paste0("metewand_", kinds) %in% class(condition)], "")[[1L]]
  message <- legible(paste(conditionMessage(condition), collapse = "\n"))
  message <- gsub(paste0(worker$root, "/"), "", substr(message, 1L, max_message), fixed = TRUE)
  # Defining what was missing may mend it, under a name that the code only computes.
  if (grepl("not found|could not find function|no applicable method", message)) note("code")
  calls <- tryCatch(user_calls(stack), error = function(e) character())
  lines <- if (length(calls) > 0L) c("Calls (most recent last):", calls, paste("Error:", message), "")
  sprintf(
    "{\"type\":\"error\",\"code\":\"%s\",\"message\":%s,\"traceback\":%s",
    code, quoted(message), any_quoted(paste(lines, collapse = "\n"))
  )
}

# Describes the calls from the user's first on, less those that we make and those that signal the error.
user_calls <- function(stack) {
  places <- vapply(stack$calls, place_of, "")
  is_ours <- vapply(stack$functions, function(f) identical(topenv(environment(f)), topenv()), NA)
  is_users <- vapply(stack$functions, function(f) !is.null(attr(f, "srcref")), NA)
  texts <- vapply(stack$calls, glimpse, "")
  signals <- startsWith(texts, ".handleSimpleError(") | startsWith(texts, "eval(code[[")
  callers_ours <- c(TRUE, is_ours[-length(is_ours)])
  shown <- cumsum(nzchar(places) | is_users) > 0L & (nzchar(places) | !is_ours & !signals & !callers_ours)
  texts[signals] <- vapply(stack$calls[signals], statement_of, "")
  lines <- paste0("  ", places, texts)[shown & !is.na(texts) & !startsWith(texts, "`$.metewand")]
  if (length(lines) <= max_calls) return(lines)
  c(lines[seq_len(max_calls / 2)], "  ...", rev(rev(lines)[seq_len(max_calls / 2)]))
}

statement_of <- function(call) strtrim(as.character(attr(call, "srcref"))[1L], 60L)

place_of <- function(call) {
  reference <- attr(call, "srcref")
  file <- attr(reference, "srcfile")$filename
  if (!is_string(file) || !file %in% worker$tracking$code) return("")
  sprintf("%s:%d: ", file.path(worker$tracking$project, file), reference[[1L]])
}
