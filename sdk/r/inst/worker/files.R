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
  relative <- in_root(path)
  if (!is.null(relative)) note_own_path(relative, name, is_read) else if (name == "") note_real_path(path)
}

note_own_path <- function(relative, name, is_read) {
  if (!.Internal(file.exists(file.path(worker$root, relative)))) return(note("absent", name, relative))
  if (is_read && relative %in% worker$tracking$code) note("text", path = relative)
}

# R and its libraries may be installed in the project.
note_real_path <- function(path) {
  elsewhere <- c(worker$tracking$ignore, notes$libraries, notes$other_libraries, R.home())
  if (is_within(path, worker$tracking$project) && !is_within(path, elsewhere)) note("file", path = path)
}

note_opened <- function(description, open) {
  if (is_string(description) && is_string(open) && !startsWith(open, "w") && !startsWith(open, "a")) {
    note_path(description, "", TRUE)
  }
}

# Packages probe for many files that they can do without, so only the user's own questions count.
note_sought <- function(paths, name, caller) {
  if (!is.character(paths) || !identical(topenv(caller, NULL), globalenv())) return(invisible())
  for (path in paths) note_path(path, name, FALSE)
}

note_listed <- function(folders, pattern, recursive, caller) {
  if (!is.character(folders)) return(invisible())
  # Of a regular expression, only a plain suffix such as "\\.csv$" is made into a wildcard.
  if (!is_string(pattern)) pattern <- ""
  suffix <- sub("^[^|]*[.]\\]?((?:\\w|\\[\\w+\\])+)[$]?$|.*", "\\1", pattern, perl = TRUE)
  wildcard <- paste0(if (isTRUE(recursive)) "**/", "*", if (nzchar(suffix)) ".", suffix)
  note_sought(file.path(folders, wildcard), "pattern", caller)
}

# Returns the path relative to the working folder, if it is in there. Code elsewhere counts by its bytes.
note_source <- function(file) {
  path <- absolute(file)
  relative <- in_root(path)
  elsewhere <- c(notes$libraries, notes$other_libraries, tempdir())
  if (is.null(relative) && !is_within(path, elsewhere)) note("file", path = path)
  relative
}
