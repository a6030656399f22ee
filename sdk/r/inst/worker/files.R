# Sees which of the project's files the code reads, or misses because the working folder lacks them.

is_within <- function(path, folders) any(startsWith(path, paste0(folders, "/", recycle0 = TRUE)))

# The path need not exist.
absolute <- function(path) {
  path <- path.expand(path)
  if (!startsWith(path, "/")) path <- file.path(getwd(), path)
  if (!grepl("/\\.{0,2}(/|$)", path, useBytes = TRUE)) return(path)
  kept <- character()
  for (part in strsplit(path, "/", fixed = TRUE, useBytes = TRUE)[[1L]]) {
    kept <- if (part == "..") kept[-length(kept)] else c(kept, if (!part %in% c("", ".")) part)
  }
  paste0("/", paste(kept, collapse = "/"))
}

# A path relative to the working folder, or NULL for one outside.
in_root <- function(path) if (is_within(path, worker$root)) sub(paste0(worker$root, "/"), "", path, fixed = TRUE)

# Name is "folder" or "pattern" for a path that is no file's.
note_path <- function(path, name, is_read) {
  if (!notes$watching || is.na(path) || !nzchar(path)) return(invisible())
  path <- absolute(path)
  if (is.null(relative <- in_root(path))) {
    elsewhere <- c(worker$tracking$ignore, .libPaths())
    if (name == "" && is_within(path, worker$tracking$project) && !is_within(path, elsewhere)) note("file", path = path)
  } else if (!.Internal(file.exists(path))) {
    note("absent", name, relative)
  } else if (is_read && relative %in% worker$tracking$code) {
    note("text", path = relative)
  }
}

note_opened <- function(description, open) {
  if (is_string(description) && is_string(open) && !startsWith(open, "w") && !startsWith(open, "a")) {
    note_path(description, "", TRUE)
  }
}

# Packages probe for many files that they can do without, so only the user's own questions count.
note_sought <- function(paths, name, caller) {
  if (is.character(paths) && identical(topenv(caller, NULL), globalenv())) for (path in paths) note_path(path, name, FALSE)
}

note_listed <- function(folders, pattern, recursive, caller) {
  if (!is.character(folders)) return(invisible())
  # Only a plain suffix, such as "\\.csv$", has a wildcard that says the same.
  suffix <- if (is_string(pattern)) sub("^[*]?(\\\\[.]|\\[[.]\\]|[.])([][[:alnum:]]+)[$]?$|.*", ".\\2", pattern) else "."
  note_sought(file.path(folders, paste0(if (isTRUE(recursive)) "**/", "*", if (suffix != ".") suffix)), "pattern", caller)
}

# Returns the path relative to the working folder, if it is in there. Code elsewhere counts by its bytes.
note_source <- function(file) {
  path <- absolute(file)
  relative <- in_root(path)
  if (is.null(relative) && !is_within(path, c(notes$libraries, normalizePath(tempdir())))) note("file", path = path)
  relative
}
