# Writes a value in the canonical form of docs/values.md.

max_depth <- 64L

# Returns the text of a value's data.json. Large arrays go into folder(), or inline where that is NULL.
# The shape is the declared one, if any. The path in an error starts with name.
encode <- function(value, folder = NULL, shape = NULL, name = "value") {
  writer <- new.env(hash = FALSE)
  writer$folder <- folder
  writer$path <- name
  value_text(value, shape, writer, 0L)
}

malformed <- function(...) stop(errorCondition(paste0(...), class = "metewand_malformed"))

refuse <- function(writer, ...) malformed(paste(writer$path, collapse = ""), ": ", ...)

deeper <- function(writer, depth, levels = 1L) {
  if (depth + levels > max_depth) refuse(writer, "nesting is limited to ", max_depth)
  depth + levels
}

value_text <- function(value, shape, writer, depth) {
  if (is.null(value)) return("null")
  if (is.object(value)) return(object_text(value, shape, writer, depth))
  if (is.list(value)) return(list_text(value, shape, writer, depth))
  if (!is.atomic(value)) refuse_type(value, writer)
  type <- declared_type(shape, value, depth)
  if (type == "object" && !is.null(names(value))) return(mapping_text(as.list(value), shape, writer, depth))
  if (is_scalar(value, type)) return(scalar_text(value[[1L]], type, writer))
  vector_text(value, shape, writer, depth)
}

# A whole value is a mapping wherever it can be read as one.
declared_type <- function(shape, value, depth) {
  if (!is.null(shape[["type"]])) return(shape[["type"]])
  if (depth == 0L && (!is.null(names(value)) || length(value) == 0L)) "object" else "any"
}

is_scalar <- function(value, type) {
  length(value) == 1L && type != "array" && (type != "any" || is.null(dim(value))) &&
    !is.complex(value) && !is.raw(value)
}

scalar_text <- function(value, type, writer) {
  if (is.double(value)) {
    whole <- type == "integer" && is.finite(value) && value == trunc(value)
    return(if (whole) sprintf("%.0f", value + 0) else double_text(value))
  }
  if (is.integer(value) && !is.na(value)) sprintf("%d", value) else item_texts(value, writer)
}

# The texts of strings or booleans.
item_texts <- function(values, writer) {
  texts <- if (is.character(values)) quoted(as_unicode(values, writer)) else c("false", "true")[values + 1L]
  texts[is.na(values)] <- "null"
  texts
}

as_unicode <- function(strings, writer) {
  if (all(validUTF8(strings))) return(enc2utf8(strings))
  if (!all(validUTF8(strings) | Encoding(strings) == "latin1")) {
    refuse(writer, "a string is not valid Unicode; convert it with iconv()")
  }
  enc2utf8(strings)
}

list_text <- function(value, shape, writer, depth) {
  type <- declared_type(shape, value, depth)
  if (!is.null(dim(value))) return(listed_array_text(value, writer, depth))
  if (type == "table" && !is.null(names(value))) return(table_text(value, c(lengths(value), 0L)[[1L]], writer, depth))
  is_mapping <- if (length(value) == 0L && type == "object") TRUE else !is.null(names(value)) && type != "array"
  if (is_mapping) mapping_text(value, shape, writer, depth) else sequence_text(value, shape[["items"]], writer, depth)
}

mapping_text <- function(value, shape, writer, depth) {
  inner <- deeper(writer, depth)
  if (length(value) == 0L) return("{}")
  if (!identical(names(value), latest$names)) lay_out_keys(value, writer)
  keys <- latest$keys
  sorted <- latest$sorted
  texts <- starts <- latest$starts
  path <- writer$path
  for (i in sorted) {
    writer$path <- c(path, "$", keys[[i]])
    if (depth == 0L) writer$field <- keys[[i]]
    texts[[i]] <- value_text(value[[i]], shape[["properties"]][[keys[[i]]]], writer, inner)
  }
  writer$path <- path
  paste0(c(rbind(starts[sorted], texts[sorted]), "}"), collapse = "")
}

# One mapping mostly has the keys of the one before, and sorting them costs more than writing its values.
latest <- new.env()

lay_out_keys <- function(value, writer) {
  keys <- written <- keys_of(value, writer)
  if (any(startsWith(keys, "$"))) written <- sub("^(\\$+mw)$", "$\\1", keys)
  sorted <- if (length(keys) > 1L) order(written, method = "radix") else 1L
  latest$starts <- paste0(c(",", "{")[(seq_along(keys) == sorted[[1L]]) + 1L], quoted(written), ":")
  latest$keys <- keys
  latest$sorted <- sorted
  latest$names <- names(value)
}

keys_of <- function(value, writer) {
  keys <- as.character(names(value))
  if (anyNA(keys) || !all(nzchar(keys))) refuse(writer, "some elements have no name; name all of them or none")
  keys <- as_unicode(keys, writer)
  twice <- if (length(keys) > 1L) anyDuplicated.default(keys) else 0L
  if (twice > 0L) refuse(writer, "two elements are named ", keys[[twice]], "; rename one")
  keys
}

sequence_text <- function(items, shape, writer, depth) {
  inner <- deeper(writer, depth)
  path <- writer$path
  texts <- character(length(items))
  for (i in seq_along(items)) {
    writer$path <- c(path, "[[", i, "]]")
    texts[[i]] <- value_text(items[[i]], shape, writer, inner)
  }
  writer$path <- path
  json_list(texts)
}

vector_text <- function(value, shape, writer, depth) {
  if (is.character(value) || is.logical(value) && anyNA(value)) {
    if (length(value) == 0L || !is.null(dim(value))) return(listed_array_text(value, writer, depth))
    deeper(writer, depth)
    return(json_list(item_texts(value, writer)))
  }
  if (!is.null(shape[["items"]])) value <- as_declared(value, shape)
  dense_text(value, writer, depth)
}

# Whole numbers are doubles in R unless one takes care, so a declared type decides.
as_declared <- function(value, shape) {
  while (!is.null(shape[["items"]])) shape <- shape[["items"]]
  if (identical(shape[["type"]], "integer") && is.double(value) && fits_integer(value)) {
    storage.mode(value) <- "integer"
  }
  value
}

fits_integer <- function(x) all(x == trunc(x) & abs(x) <= .Machine$integer.max, na.rm = TRUE) && !any(is.nan(x))
