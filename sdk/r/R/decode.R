# Reads the values of docs/values.md.

read_json <- function(path) {
  if (!file.exists(path) || dir.exists(path)) stop("there is no file ", path, call. = FALSE)
  text <- rawToChar(readBin(path, "raw", file.size(path)))
  Encoding(text) <- "UTF-8"
  tryCatch(decode(text, dirname(path)), error = function(e) stop(path, ": ", conditionMessage(e), call. = FALSE))
}

load <- function(file, ...) {
  if (is.character(file) && dir.exists(file)) return(read_json(file.path(file, "data.json")))
  # Attaching the package masks base::load, whose callers must not notice.
  caller <- parent.frame()
  forward <- function(file, envir = caller, ...) base::load(file, envir, ...)
  forward(file, ...)
}

decode <- function(text, folder = NULL) {
  if (startsWith(text, "\ufeff")) text <- substring(text, 2L, nchar(text))
  node <- tryCatch(parse_text(text), error = function(e) parse_text(with_tagged_words(text)))
  revive(unrounded(node, text), folder)
}

invalid <- function(...) stop(..., call. = FALSE)

# Turns what jsonlite parsed into the value that it stands for.
revive <- function(node, folder = NULL) {
  if (!is.list(node)) return(node)
  keys <- names(node)
  if ("$mw" %in% keys) return(revive_tag(node, folder))
  for (i in which(vapply(node, is.list, NA))) node[i] <- list(revive_member(node[[i]], folder, is.null(keys)))
  if (is.null(keys)) return(simplified(node))
  if (any(startsWith(keys, "$$"))) names(node) <- sub("^\\$(\\$+mw)$", "\\1", keys)
  node
}

# In a list, an array of one must not pass for a scalar and be merged with its neighbours.
revive_member <- function(node, folder, in_list) {
  value <- revive(node, folder)
  is_number <- length(node) == 1L && !is.null(node[["$mw"]])
  resembles_scalar <- !is_number && is.atomic(value) && length(value) == 1L
  if (in_list && resembles_scalar) structure(list(value), class = "held") else value
}

# A vector where the elements share a scalar type, with NA for null.
simplified <- function(items) {
  types <- vapply(items, typeof, "")
  absent <- types == "NULL"
  kinds <- unique(types[!absent])
  uniform <- all(kinds %in% c("integer", "double")) || identical(kinds, "character") || identical(kinds, "logical")
  if (length(items) > 0L && uniform && all(absent | lengths(items) == 1L)) {
    items[absent] <- list(NA)
    return(unlist(items))
  }
  for (i in which(types == "list")) if (inherits(items[[i]], "held")) items[[i]] <- items[[i]][[1L]]
  items
}

revive_tag <- function(tag, folder) {
  name <- member(tag, "$mw")
  switch(as.character(name)[1L],
    nan = NaN, inf = Inf, "-inf" = -Inf,
    array = revive_array(tag, folder),
    sparse = revive_sparse(tag, folder),
    table = revive_table(tag, folder),
    factor = revive_factor(tag, folder),
    invalid("the tag ", format(name), " is unknown; a newer metewand may have written it")
  )
}

member <- function(tag, name) {
  if (is.null(tag[[name]])) invalid("a tag lacks its ", name)
  tag[[name]]
}

revive_array <- function(tag, folder) {
  dimensions <- unlist(member(tag, "shape"))
  column_major <- member(tag, "order") == "F"
  values <- elements_of(tag, folder, column_major, dimensions)
  if (length(dimensions) == 1L) return(values)
  if (column_major || !is_column_major(dimensions)) {
    dim(values) <- dimensions
    return(values)
  }
  dim(values) <- rev(dimensions)
  if (length(dimensions) == 2L) t(values) else aperm(values)
}

elements_of <- function(tag, folder, column_major, dimensions) {
  dtype <- member(tag, "dtype")
  count <- prod(dimensions)
  if (dtype %in% c("string", "object")) {
    values <- revive(member(tag, "values"), folder)
    if (length(values) != count) invalid("an array's values do not fill its shape")
    return(if (dtype == "string") as.character(values) else values)
  }
  if (!dtype %in% names(descriptors)) invalid("the dtype ", dtype, " is unknown")
  if (!is.null(name <- tag[["file"]])) {
    if (is.null(folder) || name != basename(name)) invalid("the file ", name, " is not beside data.json")
    return(read_npy(file.path(folder, name), dtype, column_major, dimensions))
  }
  bytes <- if (nzchar(member(tag, "data"))) base64_dec(tag[["data"]]) else raw()
  if (length(bytes) != count * item_sizes[[dtype]]) invalid("an array's base64 does not fill its shape")
  read_elements(bytes, dtype, count)
}

revive_sparse <- function(tag, folder) {
  format <- member(tag, "format")
  if (!format %in% c("csc", "csr")) invalid("the sparse format ", format, " is unknown")
  if (!requireNamespace("Matrix", quietly = TRUE)) invalid("sparse data needs a package: install.packages(\"Matrix\")")
  part <- function(name) revive(member(tag, name), folder)
  dimensions <- as.integer(unlist(member(tag, "shape")))
  if (format == "csr") dimensions <- rev(dimensions)
  starts <- part("indptr")
  if (length(starts) != dimensions[[2L]] + 1L) invalid("a sparse matrix's indptr does not fit its shape")
  data <- part("data")
  if (is.complex(data)) invalid("R has no sparse matrices of complex numbers")
  columns <- methods::new(
    methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
    x = as.double(data), i = part("indices"), p = starts, Dim = dimensions
  )
  if (format == "csr") Matrix::t(columns) else columns
}

revive_table <- function(tag, folder) {
  rows <- member(tag, "rows")
  columns <- lapply(member(tag, "columns"), function(column) {
    values <- revive(member(column, "values"), folder)
    if (length(values) != rows) invalid("the column ", column[["name"]], " does not have ", rows, " rows")
    if (is.double(values) && anyNA(values)) values[is.na(values)] <- NA
    if (identical(values, list())) character() else values
  })
  names(columns) <- vapply(tag[["columns"]], member, "", "name")
  structure(columns, class = "data.frame", row.names = .set_row_names(rows))
}

revive_factor <- function(tag, folder) {
  codes <- revive(member(tag, "codes"), folder) + 1L
  labels <- as.character(revive(member(tag, "levels")))
  if (any(codes < 0L | codes > length(labels))) invalid("a factor's codes are outside its levels")
  codes[codes == 0L] <- NA
  structure(codes, levels = labels, class = c(if (member(tag, "ordered")) "ordered", "factor"))
}
