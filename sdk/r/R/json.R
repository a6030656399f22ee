# JSON text. jsonlite parses it, but writes too few digits, so the writing is done here.

parse_text <- function(text) {
  if (grepl("\\u0000", text, fixed = TRUE) && grepl("(?<!\\\\)(\\\\\\\\)*\\\\u0000", text, perl = TRUE)) {
    stop("R cannot hold a string with the character U+0000", call. = FALSE)
  }
  parse_json(text)
}

# Returns a node that was parsed from text, or from a part of it, unless one of its integers was rounded.
unrounded <- function(node, text) {
  if (!grepl("(?<![\\w.\"])\\d{16,}+(?![\\w.\"])", text, perl = TRUE, useBytes = TRUE)) return(node)
  found <- gregexpr(paste0(outside_strings, "(?<![\\w.])\\d{16,}+(?![\\w.])"), text, perl = TRUE, useBytes = TRUE)
  digits <- regmatches(text, found)[[1L]]
  read <- as.double(unlist(parse_json(json_list(digits))))
  held <- rapply(list(node), abs, "numeric", how = "unlist")
  for (integer in digits[sprintf("%.0f", read) != digits & read %in% held]) {
    stop("R cannot hold ", integer, ", an integer above 2^53, exactly; store it as text or as a float", call. = FALSE)
  }
  node
}

outside_strings <- "\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|"

# Spells as tags the words that Python and C print for non-finite numbers.
with_tagged_words <- function(text) {
  words <- c(nan = "-?\\b(?:NaN|nan)\\b", "-inf" = "-(?:Infinity|inf)\\b", inf = "\\b(?:Infinity|inf)\\b")
  for (tag in names(words)) {
    text <- gsub(paste0(outside_strings, words[[tag]]), sprintf("{\"$mw\":\"%s\"}", tag), text, perl = TRUE)
  }
  text
}

# Both take UTF-8, and neither takes NA.
quoted <- function(strings) {
  if (any(grepl("[\"\\\\\\x01-\\x1f]", strings, perl = TRUE, useBytes = TRUE))) strings <- escaped(strings)
  paste0("\"", strings, "\"", recycle0 = TRUE)
}

escaped <- function(strings) {
  escapes <- sprintf("\\u%04x", 1:31)
  escapes[c(8L, 9L, 10L, 12L, 13L)] <- c("\\b", "\\t", "\\n", "\\f", "\\r")
  strings <- gsub("\"", "\\\"", gsub("\\", "\\\\", strings, fixed = TRUE), fixed = TRUE)
  for (code in 1:31) strings <- gsub(intToUtf8(code), escapes[[code]], strings, fixed = TRUE)
  strings
}

json_list <- function(texts) paste0("[", paste(texts, collapse = ","), "]")

json_object <- function(keys, texts) paste0("{", paste0(quoted(keys), ":", texts, collapse = ",", recycle0 = TRUE), "}")

# Makes UTF-8 of text in any encoding, with <e9> for a byte that is in none.
legible <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

# The shortest digits that read back as the same double, laid out as Python does.
double_text <- function(x) {
  if (!is.finite(x)) return(non_finite_text(x))
  size <- abs(x)
  if (size < 1e16 && x == trunc(x)) return(sprintf("%.1f", x))
  texts <- if (size < .Machine$double.xmin) {
    sprintf("%.*g", 1:17, x)
  } else {
    sprintf(c("%.15g", "%.16g", if (size < 1e16) "%.17g" else "%.16e"), x)
  }
  if (size == 2^round(log2(size))) texts <- append(texts, next_decimal(x), length(texts) - 1L)
  # R's own reader is not correctly rounded.
  texts[[match(x, unlist(parse_json(json_list(texts))))]]
}

non_finite_text <- function(x) {
  if (is.nan(x)) "{\"$mw\":\"nan\"}" else if (is.na(x)) "null" else sprintf("{\"$mw\":\"%s\"}", tolower(x))
}

# Doubles lie closer below a power of two than above it, so 16 digits may serve only when rounded up.
next_decimal <- function(x) {
  text <- sprintf("%.15e", x)
  last <- regexpr("e", text, fixed = TRUE) - 1L
  substr(text, last, last) <- chartr("012345678", "123456789", substr(text, last, last))
  text
}
