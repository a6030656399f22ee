golden <- vectors("values")
values <- by_name(golden$values)

# R has fewer types than the encoding. These vectors come back as another, and so are checked by their R value.
narrowed_values <- list(
  "C order" = matrix(1:6, 2L, byrow = TRUE),
  int8 = c(-128L, 127L), int16 = c(-32768L, 32767L), uint8 = c(0L, 255L), uint16 = c(0L, 65535L),
  uint32 = c(0, 2^32 - 1),
  float16 = c(-1.5, 65504, 2^-24, Inf), float32 = c(0.5, 13421773 * 2^-27),
  times = .POSIXct(1.5, "UTC"),
  "object array" = c("a", NA),
  "non-finite numbers" = c(NaN, Inf, -Inf, 1),
  "keys in the order of their bytes" = NULL, floats = NULL, csr = NULL, "csr array" = NULL,
  integers = NULL, int64 = NULL, uint64 = NULL
)

test_that("the vectors that R can hold are written back byte for byte", {
  arrays <- list(type = "array")
  for (vector in values[setdiff(names(values), names(narrowed_values))]) {
    shape <- if (startsWith(vector$canonical, "{\"$mw\":\"array\"")) arrays
    expect_identical(encode(decode(vector$text), shape = shape), vector$canonical, label = vector$name)
  }
})

test_that("the other vectors are read as the nearest R value", {
  for (name in names(Filter(length, narrowed_values))) {
    expect_identical(decode(values[[name]]$text), narrowed_values[[name]], label = name)
  }
  for (name in c("csr", "csr array")) expect_identical(decode(values[[name]]$text), decode(values$csc$text))
})

test_that("an integer is read exactly, or refused", {
  for (name in c("integers", "int64", "uint64")) expect_error(decode(values[[name]]$text), "above 2\\^53")
  expect_error(decode("{\"größe\":-9007199254740993}"), "cannot hold 9007199254740993")
  expect_identical(decode("[-2147483648,9007199254740992,18446744073709551616]"), c(-2^31, 2^53, 2^64))
  expect_identical(decode("[\"a 9007199254740993 \",9007199254740993.0]"), list("a 9007199254740993 ", 2^53))
  expect_identical(unrounded(list(1.5), "{\"parameter\":9007199254740993,\"result\":[1.5]}"), list(1.5))
})

test_that("lists of numbers are written as Python writes them", {
  for (vector in values[c("floats", "non-finite numbers")]) {
    expect_identical(encode(as.list(decode(vector$text))), vector$canonical)
  }
  edges <- list(2^-44, 2^-1022, 1e23, 2^53, 1e15 + 0.125, 12345678901234568, 1e-5 * 3, 100 / 3)
  expect_identical(encode(edges), paste0(
    "[5.684341886080802e-14,2.2250738585072014e-308,1e+23,9007199254740992.0,1000000000000000.1,",
    "1.2345678901234568e+16,3.0000000000000004e-05,33.333333333333336]"
  ))
})

test_that("keys are sorted by their bytes", {
  vector <- values[["keys in the order of their bytes"]]
  value <- decode(vector$text)
  value$a$y <- list(2L)
  expect_identical(encode(value[nzchar(names(value))]), sub("\"\":0,", "", vector$canonical))
})

test_that("any double crosses exactly", {
  set.seed(1)
  doubles <- readBin(as.raw(sample(0:255, 8000L, TRUE)), "double", 1000L)
  doubles <- c(doubles[!is.na(doubles)], runif(500L), 2^(-1074:1023))
  expect_identical(decode(encode(as.list(doubles))), doubles)
})

test_that("the invalid vectors are refused", {
  for (vector in golden$invalid) expect_error(decode(vector$text, tempdir()), vector$error, label = vector$name)
})

test_that("large arrays go into the golden files", {
  fields <- lapply(golden$files$fields, function(field) {
    elements <- seq_len(prod(unlist(field$shape))) - 1L
    array(if (field$dtype == "float64") as.double(elements) else elements, unlist(field$shape))
  })
  folder <- stored(structure(fields, names = vapply(golden$files$fields, `[[`, "", "key")))
  expect_identical(readLines(file.path(folder, "data.json"), warn = FALSE, encoding = "UTF-8"), golden$files$canonical)
  for (name in names(golden$files$sha256)) {
    expect_identical(digest::digest(file = file.path(folder, name), algo = "sha256"), golden$files$sha256[[name]])
  }
})

test_that("R's values come back identical", {
  value <- list(
    array = array(1:24, 2:4), big = seq_len(chunk_length + 5) / 2, complex = c(1i, 2),
    dates = as.Date(c("1969-07-20", NA)), empty = list(character(), integer(), list(), logical(), numeric()),
    factor = factor(c("b", NA), c("b", "a"), ordered = TRUE), flags = c(TRUE, NA), gaps = c(1.5, NA, NaN, -Inf),
    labels = matrix(c("a", NA, "NA", ""), 2L), mixed = list(1L, "a", NULL, list(x = TRUE)), one = matrix(2),
    sparse = Matrix::sparseMatrix(2:3, 1:2, x = c(0.5, 2)),
    table = data.frame(z = c(0.5, NA), a = c("x", NA), f = factor(c("u", "v")), n = 1:2, b = c(NA, TRUE)),
    table_of_one = data.frame(x = 1, s = "a", f = factor("u"), b = NA), table_of_none = data.frame(s = character()),
    time = .POSIXct(c(-1.25, 1.7e9), "UTC")
  )
  expect_identical(load(stored(value)), value[order(names(value), method = "radix")])
})

test_that("a declared shape tells a scalar from an array of one", {
  text <- function(value, ...) encode(list(x = value), shape = list(properties = list(x = list(...))))
  expect_identical(text(1.5), "{\"x\":1.5}")
  expect_identical(text(I(1.5)), text(1.5, type = "array"))
  expect_match(text(1.5, type = "array"), "\"shape\":[1]", fixed = TRUE)
  expect_match(text(c(1, 2), type = "array", items = list(type = "integer")), "int32")
  expect_identical(text("a", type = "array"), "{\"x\":[\"a\"]}")
  expect_identical(text(10, type = "integer"), "{\"x\":10}")
  expect_identical(text(crossprod(1:2), type = "number"), "{\"x\":5.0}")
  expect_identical(text(c(b = 1L, a = 2L), type = "object"), "{\"x\":{\"a\":2,\"b\":1}}")
  expect_identical(text(list(), type = "object"), "{\"x\":{}}")
  expect_identical(text(list(a = 1:2), type = "table"), text(data.frame(a = 1:2)))
  expect_identical(text(list(a = 1:2)[0L], type = "table"), text(data.frame()))
  expect_identical(decode(encode(list(I(1.5), I(2.5)))), list(1.5, 2.5))
  expect_identical(decode("[[1],[2]]"), list(1L, 2L))
})

test_that("a lone NA is the one missing value, unless it is an array", {
  for (alone in list(NA, NA_integer_, NA_real_, NA_character_)) {
    expect_identical(decode(encode(list(x = alone))), list(x = NULL))
    expect_true(is.na(decode(encode(list(x = I(alone))))$x))
  }
})

test_that("equal values give equal bytes", {
  expect_identical(encode(c(Inf - Inf, NA + 1)), encode(c(NaN, NA)))
  expect_identical(encode(c(1L, NA)), encode(c(1, NA)))
  expect_identical(encode(iconv("größe", "UTF-8", "latin1")), encode("größe"))
  expect_identical(encode(Matrix::Diagonal(2L)), encode(Matrix::sparseMatrix(1:2, 1:2, x = 1)))
  expect_identical(encode(Matrix::Matrix(c(1, 2, 3, 4), 2L)), encode(matrix(c(1, 2, 3, 4), 2L)))
})

test_that("what is not a value is refused by its path", {
  refused <- function(value, message) expect_error(encode(value), message, fixed = TRUE, class = "metewand_malformed")
  refused(list(fit = list(1, sum)), "value$fit[[2]]: cannot write a value of class function")
  refused(list(model = y ~ x), "value$model: cannot write")
  refused(list(a = 1, 2), "some elements have no name")
  refused(list(a = 1, a = 2), "two elements are named a")
  refused(list(a = "\xff"), "not valid Unicode")
  refused(data.frame(m = I(diag(2))), "value$m: a column must have one dimension")
  refused(Reduce(function(inner, i) list(inner), 1:65, 0), "nesting is limited to 64")
  expect_error(decode("\"a\\u0000b\""), "U\\+0000")
})

test_that("a damaged array is refused", {
  folder <- stored(list(x = matrix(0.5, 100L, 30L)))
  json <- file.path(folder, "data.json")
  writeLines(sub("[100,30]", "[30,100]", readLines(json, warn = FALSE), fixed = TRUE), json)
  expect_error(load(folder), "data.x.0.npy does not agree")
})

test_that("load still reads what base R saves", {
  saved <- 1
  save(saved, file = path <- tempfile())
  rm(saved)
  expect_identical(load(path), "saved")
  expect_identical(saved, 1)
})
