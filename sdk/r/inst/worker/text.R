# Reads R source as editors save it. The worker and the outliner share this, so that they see the same code.

source_lines <- function(bytes) {
  starts_with <- function(...) identical(bytes[seq_len(...length())], as.raw(c(...)))
  text <- if (starts_with(0xff, 0xfe) || starts_with(0xfe, 0xff)) {
    iconv(list(bytes), "UTF-16", "UTF-8")
  } else {
    rawToChar(if (starts_with(0xef, 0xbb, 0xbf)) bytes[-(1:3)] else bytes)
  }
  if (!validUTF8(text)) text <- iconv(text, "CP1252", "UTF-8", sub = "byte")
  Encoding(text) <- "UTF-8"
  strsplit(gsub("\r\n?", "\n", text), "\n", fixed = TRUE)[[1L]]
}

is_call_to <- function(code, names) is.call(code) && is.symbol(code[[1L]]) && as.character(code[[1L]]) %in% names

# The name in `name <- function(...) ...`, or else "".
defined_name <- function(code) {
  is_definition <- is_call_to(code, c("<-", "=")) && length(code) == 3L &&
    (is.symbol(code[[2L]]) || is.character(code[[2L]])) && is_call_to(code[[3L]], "function")
  if (is_definition) as.character(code[[2L]]) else ""
}
