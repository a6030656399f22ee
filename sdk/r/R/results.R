# A build's results, for analysis.

row_version <- 1L
non_finite <- c("NaN" = NaN, "Infinity" = Inf, "-Infinity" = -Inf)
# Columns that even an empty table has, so that filtering it works.
core_columns <- c("experiment", "dataset", "problem", "implementation", "status", "verdict", "wall_time_ns")

load_results <- function(dir = ".", history = FALSE, program = "metewand") {
  if (!file.exists(dir)) stop(dir, " does not exist; give a project's folder, or its metewand-out", call. = FALSE)
  file <- normalizePath(dir)
  if (dir.exists(dir)) {
    file <- tempfile(fileext = ".jsonl")
    on.exit(unlink(file))
    export_rows(normalizePath(dir), file, history, path.expand(program))
  }
  rows <- read_rows(file)
  columns <- if (length(rows) > 0L) flattened(rows, "") else sapply(core_columns, column_of, list(), simplify = FALSE)
  structure(columns, class = "data.frame", row.names = .set_row_names(length(rows)))
}

export_rows <- function(dir, file, history, program) {
  if (!nzchar(Sys.which(program))) {
    stop(program, " was not found; put it on PATH, or give its path as program =", call. = FALSE)
  }
  where <- if (file.exists(file.path(dir, "metewand.yaml"))) "-C" else "--output-dir"
  arguments <- c(where, dir, "export", "--format=jsonl", "--destination", file, if (history) "--history")
  said <- suppressWarnings(system2(program, shQuote(arguments), stdout = TRUE, stderr = TRUE))
  if (!is.null(attr(said, "status"))) stop("metewand export failed: ", paste(said, collapse = "\n"), call. = FALSE)
}

read_rows <- function(file) {
  lines <- readLines(file, encoding = "UTF-8", warn = FALSE)
  lapply(grep("\\S", lines, useBytes = TRUE), function(number) {
    row <- tryCatch(parse_json(lines[[number]]), error = function(e) NULL)
    if (!is.list(row) || !is.numeric(row[["version"]])) {
      stop(file, ":", number, " is not a row of `metewand export --format jsonl`", call. = FALSE)
    }
    if (row[["version"]] > row_version) {
      stop("these rows have version ", row[["version"]], "; install the package of a newer metewand", call. = FALSE)
    }
    row
  })
}

# Turns mappings into a column for each key, and one for each key of a mapping within.
flattened <- function(mappings, prefix) {
  columns <- list()
  for (key in unique(unlist(lapply(mappings, names)))) {
    name <- paste0(prefix, key)
    cells <- lapply(mappings, `[[`, key)
    nested <- !vapply(lapply(cells, names), is.null, NA)
    plain <- replace(cells, nested, list(NULL))
    if (!any(nested) || any(lengths(plain) > 0L)) columns[[name]] <- column_of(name, plain)
    if (any(nested)) columns <- c(columns, flattened(replace(cells, !nested, list(NULL)), paste0(name, ".")))
  }
  columns
}

column_of <- function(name, cells) {
  if (grepl("^(provisional_)?metrics[.]", name)) cells <- with_non_finite(cells)
  column <- if (length(cells) > 0L) revive(cells) else character()
  if (name == "started_at") return(as.POSIXct(as.character(column), "UTC", format = "%Y-%m-%dT%H:%M:%OSZ"))
  # These stay numeric where nothing was measured, and must not overflow when added.
  if (grepl("^[^.]*(_ns|_bytes|_seed|other_load|point|trace_index)$", name)) as.numeric(column) else column
}

# Turns "NaN" and the like into numbers, unless the column holds other text.
with_non_finite <- function(cells) {
  texts <- vapply(cells, is.character, NA)
  if (!all(unlist(cells[texts]) %in% names(non_finite))) return(cells)
  cells[texts] <- as.list(non_finite[as.character(cells[texts])])
  lists <- vapply(cells, is.list, NA)
  cells[lists] <- lapply(cells[lists], with_non_finite)
  cells
}
