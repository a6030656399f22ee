# Writes the values that have a class: tables, factors, dates and the Matrix package's matrices.

refusals <- c(
  integer64 = "cannot write an integer64; use as.numeric() or as.character()",
  metewand_exclusion = "only a method's `applicable` callback may return an exclusion",
  metewand_evaluation = "only an evaluator may return an evaluation"
)

object_text <- function(value, shape, writer, depth) {
  if (isS4(value)) return(matrix_text(value, shape, writer, depth))
  if (is.data.frame(value)) return(table_text(value, nrow(value), writer, depth))
  if (is.factor(value)) return(factor_text(value, shape, writer, depth))
  if (inherits(value, c("Date", "POSIXt"))) return(time_text(value, writer, depth))
  for (reason in refusals[names(refusals) %in% class(value)]) refuse(writer, reason)
  if (is.environment(value)) refuse_type(value, writer)
  if (inherits(value, "AsIs") && is.atomic(value)) shape <- list(type = "array", items = shape[["items"]])
  value_text(unclass(value), shape, writer, depth)
}

refuse_type <- function(value, writer) {
  refuse(
    writer, "cannot write a value of class ", class(value)[[1L]],
    "; use numbers, strings, lists, arrays, sparse matrices or data frames"
  )
}

matrix_text <- function(value, shape, writer, depth) {
  if (!methods::is(value, "Matrix")) refuse_type(value, writer)
  if (!methods::is(value, "sparseMatrix") || length(value) == 1L && identical(shape[["type"]], "number")) {
    return(value_text(as.matrix(value), shape, writer, depth))
  }
  if (class(value)[[1L]] != "dgCMatrix") {
    for (form in c("CsparseMatrix", "generalMatrix", "dMatrix")) value <- methods::as(value, form)
  }
  inner <- deeper(writer, depth)
  data <- dense_text(value@x, writer, inner)
  indices <- dense_text(value@i, writer, inner)
  indptr <- dense_text(value@p, writer, inner)
  paste0(
    "{\"$mw\":\"sparse\",\"data\":", data, ",\"format\":\"csc\",\"indices\":", indices, ",\"indptr\":", indptr,
    ",\"shape\":", json_list(sprintf("%d", value@Dim)), "}"
  )
}

table_text <- function(columns, rows, writer, depth) {
  inner <- deeper(writer, depth, 3L)
  keys <- keys_of(columns, writer)
  path <- writer$path
  texts <- character(length(keys))
  for (i in seq_along(keys)) {
    writer$path <- c(path, "$", keys[[i]])
    texts[[i]] <- column_text(.subset2(columns, i), rows, writer, inner)
  }
  writer$path <- path
  texts <- paste0("{\"name\":", quoted(keys), ",\"values\":", texts, "}", recycle0 = TRUE)
  sprintf("{\"$mw\":\"table\",\"columns\":%s,\"rows\":%d}", json_list(texts), rows)
}

column_text <- function(column, rows, writer, depth) {
  if (NCOL(column) != 1L || is.data.frame(column)) refuse(writer, "a column must have one dimension; split it")
  if (length(column) != rows) refuse(writer, "it has ", length(column), " rows, but the first has ", rows)
  dim(column) <- NULL
  if (is.character(column)) return(json_list(item_texts(unclass(column), writer)))
  # A column has one kind of missing number, in every language.
  if (is.numeric(column) && anyNA(column)) column <- replace(column, is.na(column), NaN)
  value_text(column, list(type = "array"), writer, depth)
}

factor_text <- function(value, shape, writer, depth) {
  if (length(value) == 1L && identical(shape[["type"]], "string")) return(item_texts(as.character(value), writer))
  labels <- levels(value)[!is.na(levels(value))]
  codes <- match(levels(value), labels)[unclass(value)] - 1L
  codes[is.na(codes)] <- -1L
  paste0(
    "{\"$mw\":\"factor\",\"codes\":", dense_text(codes, writer, deeper(writer, depth)),
    ",\"levels\":", json_list(item_texts(labels, writer)), ",\"ordered\":", tolower(is.ordered(value)), "}"
  )
}

time_text <- function(value, writer, depth) {
  is_date <- inherits(value, "Date")
  counts <- if (is_date) floor(as.numeric(value)) else round(as.numeric(as.POSIXct(value)) * 1e6)
  dtype <- if (is_date) "datetime64[D]" else "datetime64[us]"
  binary_text(int64_bytes(counts), dtype, dimensions_of(value), writer, depth)
}

# An array whose elements have no binary form.
listed_array_text <- function(value, writer, depth) {
  inner <- deeper(writer, depth, 2L)
  values <- if (is.list(value)) sequence_text(value, NULL, writer, inner - 1L) else json_list(item_texts(value, writer))
  dtype <- if (is.character(value) && !anyNA(value)) "string" else "object"
  sprintf("{\"$mw\":\"array\",\"dtype\":\"%s\",%s,\"values\":%s}", dtype, layout_text(dimensions_of(value)), values)
}
