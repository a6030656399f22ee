rows_of <- function(...) {
  writeLines(c(character(), ...), path <- tempfile())
  load_results(path)
}

test_that("mappings become columns of their own type", {
  rows <- rows_of(
    '{"version":1,"metrics":{"gap":"NaN","x":[1,"Infinity"],"note":"NaN"},"exclusion":null,"wall_time_ns":5,"ok":true}',
    "",
    '{"version":1,"metrics":{"gap":0.5,"x":[2],"note":"fine"},"exclusion":{"code":"big"},"wall_time_ns":null}',
    '{"version":1,"metrics":null,"cpu_time_ns":null,"started_at":"2024-02-29T12:00:00.25Z"}'
  )
  expect_named(rows, c(
    "version", "metrics.gap", "metrics.x", "metrics.note", "exclusion.code", "wall_time_ns", "ok", "cpu_time_ns",
    "started_at"
  ))
  expect_identical(rows$metrics.gap, c(NaN, 0.5, NA))
  expect_identical(rows$metrics.x, list(c(1, Inf), 2L, NULL))
  expect_identical(rows$metrics.note, c("NaN", "fine", NA))
  expect_identical(rows$wall_time_ns, c(5, NA, NA))
  expect_identical(rows$cpu_time_ns, rep(NA_real_, 3L))
  expect_identical(as.numeric(rows$started_at), c(NA, NA, 1709208000.25))
})

test_that("no rows give a table that can be filtered", {
  expect_identical(dim(subset(rows_of(), status == "accepted")), c(0L, length(core_columns)))
})

test_that("what cannot be read is refused with its cause", {
  expect_error(rows_of('{"version":1}', "a,b"), ":2 is not a row")
  expect_error(rows_of('{"version":2}'), "newer metewand")
  expect_error(load_results(tempfile()), "does not exist")
  expect_error(load_results(new_folder(), program = "no-such-metewand"), "put it on PATH")
})
