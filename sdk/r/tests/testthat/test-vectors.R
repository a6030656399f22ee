# Recomputes the golden vectors from docs/identities.md.

# R's strings cannot hold U+0000, so a character for private use stands in for it.
nul <- "\ue000"

# Spells a number as ECMAScript does, within the domain's range.
canonical_number <- function(x) {
  stopifnot(is.finite(x), abs(x) <= 2^53 - 1)
  if (x == trunc(x)) return(sprintf("%.0f", x + 0))
  text <- double_text(x)
  if (abs(x) < 1e-6 || !grepl("e", text)) return(sub("e-0", "e-", text))
  zeros <- strrep("0", as.integer(sub(".*e-", "", text)) - 1L)
  paste0(if (x < 0) "-", "0.", zeros, gsub("e.*|[-.]", "", text))
}

canonical <- function(node, depth = 0L) {
  if (is.numeric(node)) return(canonical_number(node))
  if (!is.list(node)) return(gsub(nul, "\\u0000", encode(node), fixed = TRUE))
  stopifnot(depth < 64L, !anyDuplicated(names(node)))
  texts <- character()
  for (item in node) texts <- c(texts, canonical(item, depth + 1L))
  if (is.null(names(node))) return(json_list(texts))
  units <- vapply(iconv(names(node), "UTF-8", "UTF-16BE", toRaw = TRUE), paste, "", collapse = "")
  members <- paste0(quoted(names(node)), ":", texts, recycle0 = TRUE)
  paste0("{", paste(members[order(units, method = "radix")], collapse = ","), "}")
}

transform_text <- function(text) {
  # jsonlite lets a byte-order mark and a lone surrogate pass.
  unpaired <- gsub("\\\\\\\\|\\\\ud[89ab]..\\\\ud[c-f]..", "", text, ignore.case = TRUE)
  stopifnot(!startsWith(text, "\ufeff"), !grepl("\\\\ud[89a-f]", unpaired, ignore.case = TRUE))
  canonical(parse_json(gsub("\\u0000", nul, text, fixed = TRUE)))
}

test_that("canonical bytes are reconstructed", {
  for (vector in vectors("canonical")$valid) {
    expect_identical(transform_text(vector$input), vector$canonical, label = vector$name)
  }
})

test_that("values outside the domain are refused", {
  for (vector in vectors("canonical")$invalid) expect_error(transform_text(vector$input), label = vector$name)
})

test_that("seeds are reconstructed", {
  for (vector in vectors("seeds")$vectors) {
    fields <- vector$fields
    if (vector$role == "scheduling") fields$scheduling_policy_version <- 1L
    text <- canonical(fields)
    transcript <- c(charToRaw("metewand-seed-v1"), raw(1L), charToRaw(vector$role), raw(1L), charToRaw(text))
    digest <- digest::digest(transcript, "sha256", serialize = FALSE, raw = TRUE)
    bits <- as.integer(matrix(rawToBits(digest), 8L)[8:1, ])
    expect_identical(text, vector$canonical_fields)
    expect_identical(paste(digest, collapse = ""), vector$digest)
    expect_identical(sum(bits[1:53] * 2^(52:0)), as.double(vector$value))
    expect_identical(sum(bits[1:31] * 2^(30:0)), as.double(vector$small_value))
  }
})
