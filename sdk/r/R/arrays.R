# Dense arrays as bytes: inline, or in .npy files.

inline_bytes <- 16384
chunk_length <- 2^20 # elements converted at once, which bounds the extra memory
npy_magic <- as.raw(c(0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59))

# NumPy's name for each dtype. Its digits are the size of an element.
descriptors <- c(
  bool = "|b1", int8 = "|i1", int16 = "<i2", int32 = "<i4", int64 = "<i8",
  uint8 = "|u1", uint16 = "<u2", uint32 = "<u4", uint64 = "<u8",
  float16 = "<f2", float32 = "<f4", float64 = "<f8", complex64 = "<c8", complex128 = "<c16",
  "datetime64[D]" = "<M8[D]", "datetime64[s]" = "<M8[s]", "datetime64[ms]" = "<M8[ms]",
  "datetime64[us]" = "<M8[us]", "datetime64[ns]" = "<M8[ns]"
)
item_sizes <- structure(as.integer(gsub("[^0-9]", "", descriptors)), names = names(descriptors))

dimensions_of <- function(value) if (is.null(dim(value))) length(value) else dim(value)

is_column_major <- function(dimensions) sum(dimensions > 1L) > 1L && all(dimensions > 0L)

layout_text <- function(dimensions) {
  order <- if (is_column_major(dimensions)) "F" else "C"
  sprintf("\"order\":\"%s\",\"shape\":[%s]", order, paste(sprintf("%.0f", dimensions), collapse = ","))
}

dense_text <- function(value, writer, depth) {
  dimensions <- dimensions_of(value)
  if (is.numeric(value) && anyNA(value)) {
    # Arithmetic leaves NaN with varying bits. Multiplying quiets NA, which would make NumPy warn.
    value <- replace(replace(value, is.na(value), NA_real_ * length(value)), is.nan(value), NaN)
  }
  dtype <- switch(typeof(value),
    double = "float64", integer = "int32", logical = "bool", complex = "complex128", raw = "uint8"
  )
  binary_text(if (is.logical(value)) as.raw(value) else value, dtype, dimensions, writer, depth)
}

# Elements is a vector whose bytes are the array's.
binary_text <- function(elements, dtype, dimensions, writer, depth) {
  deeper(writer, depth, 2L)
  size <- prod(dimensions) * item_sizes[[dtype]]
  if (size <= inline_bytes || is.null(writer$folder)) {
    data <- base64_enc(writeBin(as.vector(elements), raw(), endian = "little"))
    data <- gsub("\n", "", data, fixed = TRUE, useBytes = TRUE)
    return(sprintf("{\"$mw\":\"array\",\"data\":\"%s\",\"dtype\":\"%s\",%s}", data, dtype, layout_text(dimensions)))
  }
  name <- next_file(writer)
  write_file(file.path(writer$folder(), name), npy_header(dtype, dimensions), elements, size)
  paste0("{\"$mw\":\"array\",\"dtype\":\"", dtype, "\",\"file\":\"", name, "\",", layout_text(dimensions), "}")
}

next_file <- function(writer) {
  stem <- if (is.null(writer$field)) "value" else gsub("[^A-Za-z0-9_]", "_", substr(writer$field, 1L, 64L), perl = TRUE)
  number <- sum(writer$stems == tolower(stem))
  writer$stems <- c(writer$stems, tolower(stem))
  sprintf("data.%s.%d.npy", stem, number)
}

npy_fields <- function(dtype, column_major, dimensions) {
  sprintf(
    "{'descr': '%s', 'fortran_order': %s, 'shape': (%s%s), }", descriptors[[dtype]],
    if (column_major) "True" else "False", paste(sprintf("%.0f", dimensions), collapse = ", "),
    if (length(dimensions) == 1L) "," else ""
  )
}

npy_header <- function(dtype, dimensions) {
  fields <- npy_fields(dtype, is_column_major(dimensions), dimensions)
  text <- charToRaw(paste0(fields, strrep(" ", -(nchar(fields) + 11L) %% 64L), "\n"))
  c(npy_magic, as.raw(c(1L, 0L, length(text) %% 256L, length(text) %/% 256L)), text)
}

write_file <- function(path, header, elements = raw(), size = 0) {
  if (file.exists(path)) malformed(basename(path), " in context$output_dir is for the value itself; rename your file")
  connection <- file(path, "wb")
  tryCatch(finally = close(connection), {
    writeBin(header, connection)
    count <- length(elements)
    for (start in seq_len(ceiling(count / chunk_length)) * chunk_length - chunk_length) {
      chunk <- if (count <= chunk_length) elements else elements[(start + 1):min(count, start + chunk_length)]
      writeBin(as.vector(chunk), connection, endian = "little")
    }
  })
  # R only warns when a write fails.
  if (file.size(path) != length(header) + size) {
    stop(errorCondition(paste("there is no space to write", path), class = "metewand_no_space"))
  }
}

# The least int64 stands for missing.
int64_bytes <- function(counts) {
  counts[!is.finite(counts)] <- -2^63
  as.raw(floor(outer(256^-(0:7), counts)) - 256 * floor(outer(256^-(1:8), counts)))
}

# Reads so many elements from a connection or a raw vector.
read_elements <- function(from, dtype, count) {
  size <- item_sizes[[dtype]]
  read <- function(what, times = 1, signed = TRUE) {
    readBin(from, what, count * times, size / times, signed, endian = "little")
  }
  switch(dtype,
    float64 = , float32 = read("double"),
    int8 = , int16 = read("integer"),
    uint8 = , uint16 = read("integer", signed = FALSE),
    bool = read("integer") != 0L,
    int32 = with_least_integer(read("integer")),
    uint32 = narrowed(with_least_integer(read("integer")) %% 2^32),
    int64 = , uint64 = narrowed(exact(from_words(read("integer", 2), dtype == "int64"))),
    float16 = from_halves(read("integer", signed = FALSE)),
    complex64 = , complex128 = from_pairs(read("double", 2)),
    from_counts(from_words(read("integer", 2), TRUE), dtype)
  )
}

# R takes the least int32 for NA.
with_least_integer <- function(values) if (anyNA(values)) replace(values, is.na(values), -2^31) else values

narrowed <- function(values) if (all(abs(values) <= .Machine$integer.max)) as.integer(values) else values

from_words <- function(words, signed) {
  words <- matrix(with_least_integer(words), 2L)
  low <- words[1L, ] %% 2^32
  high <- (if (signed) words[2L, ] else words[2L, ] %% 2^32) * 2^32
  structure(high + low, exact = all(high + low - high == low))
}

exact <- function(values) {
  if (!attr(values, "exact")) {
    stop("R cannot hold 64-bit integers above 2^53 exactly; store them as text or as float64", call. = FALSE)
  }
  as.vector(values)
}

from_halves <- function(bits) {
  exponent <- bits %/% 1024L %% 32L
  fraction <- bits %% 1024L / 1024
  values <- (fraction + (exponent > 0L)) * 2^(pmax(exponent, 1L) - 15L)
  values[exponent == 31L] <- ifelse(fraction[exponent == 31L] == 0, Inf, NaN)
  values * (1 - 2 * (bits >= 32768L))
}

from_pairs <- function(parts) {
  parts <- matrix(parts, 2L)
  complex(real = parts[1L, ], imaginary = parts[2L, ])
}

from_counts <- function(counts, dtype) {
  counts <- replace(as.vector(counts), counts == -2^63, NA)
  unit <- gsub(".*\\[|\\]", "", dtype)
  if (unit == "D") .Date(counts) else .POSIXct(counts / c(s = 1, ms = 1e3, us = 1e6, ns = 1e9)[[unit]], "UTC")
}

read_npy <- function(path, dtype, column_major, dimensions) {
  if (!file.exists(path)) invalid(basename(path), " is missing")
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  start <- readBin(connection, "raw", 8L)
  if (!identical(start[1:6], npy_magic)) invalid(basename(path), " is not a .npy file")
  width <- if (start[[7L]] == 1L) 2L else 4L
  size <- sum(as.integer(readBin(connection, "raw", width)) * 256^(seq_len(width) - 1L))
  count <- prod(dimensions)
  agrees <- file.size(path) == 8 + width + size + count * item_sizes[[dtype]] &&
    header_agrees(rawToChar(readBin(connection, "raw", size)), dtype, column_major, dimensions)
  if (!agrees) invalid(basename(path), " does not agree with its tag")
  read_elements(connection, dtype, count)
}

# Writers differ in spacing, in quotes and in the order of the fields.
header_agrees <- function(header, dtype, column_major, dimensions) {
  bare <- gsub("[\\s'\"{}]|,(?=\\s*\\))", "", c(npy_fields(dtype, column_major, dimensions), header), perl = TRUE)
  fields <- strsplit(bare, ",(?!\\d)", perl = TRUE)
  all(fields[[1L]][c(TRUE, is_column_major(dimensions), TRUE)] %in% fields[[2L]])
}
