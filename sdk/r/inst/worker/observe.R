# Watches what a worker loads, or looks for and misses. The engine turns that into the result's footprint.

notes <- new.env()

observe <- function() {
  notes$seen <- new.env()
  notes$watching <- TRUE
  notes$libraries <- .libPaths()
  notes$temporary <- paste0(normalizePath(tempdir()), "/")
  for (package in loadedNamespaces()) note("package", package)
  La_version() # R loads LAPACK at its first use, unseen and on the clock.
  notes$mapped <- TRUE
  # library(), loadNamespace(), system.file() and data() all go through this.
  watch_base("find.package", quote(note_packages(package, lib.loc)))
  watch_descriptions()
  watch_base("dyn.load", quote(note_mapping()))
  for (name in c("file", "gzfile", "bzfile", "xzfile")) watch_base(name, quote(note_opened(description, open)))
  watch_base("file.exists", quote(note_sought(c(...), "", parent.frame())))
  watch_base("dir.exists", quote(note_sought(paths, "folder", parent.frame())))
  for (name in c("list.files", "dir")) watch_base(name, quote(note_listed(path, pattern, recursive, parent.frame())))
  watch_base("Sys.glob", quote(note_sought(paths, "pattern", parent.frame())))
  watch_base("system", quote(note_command(command)))
  watch_base("system2", quote(note_command(c(command, args))))
  watch_base("pipe", quote(note_command(description)))
}

# packageVersion() and its like search the libraries by themselves.
watch_descriptions <- function() {
  name <- "packageDescription"
  watch_base(name, quote(note_packages(pkg, lib.loc)), asNamespace("utils"))
  if ("package:utils" %in% search()) replace_base(name, utils::packageDescription, as.environment("package:utils"))
}

unwatched <- function(code) {
  previous <- notes$watching
  notes$watching <- FALSE
  on.exit(notes$watching <- previous)
  code
}

# Reports at once, since the next thing that the process does may be to crash or to hang.
note <- function(kind, name = "", path = "") {
  key <- paste(kind, name, path)
  if (!is.null(notes$seen[[key]]) || is.null(notes$seen)) return(invisible())
  notes$seen[[key]] <- TRUE
  text <- sprintf("{\"kind\":\"%s\",\"name\":%s,\"path\":%s}", kind, any_quoted(name), any_quoted(path))
  if (Sys.getpid() == worker$pid) {
    send(sprintf("{\"type\":\"observed\",\"observations\":[%s]}", text))
  } else {
    cat(paste0(text, "\n"), file = children_file(), append = TRUE)
  }
}

# Processes that the user's code forks never report, so they write their notes here.
children_file <- function() paste0(notes$temporary, "metewand-notes-", worker$pid)

# Sends what can only be found by looking.
report <- function() {
  if (is.null(notes$seen)) return(invisible())
  if (notes$mapped) note_libraries()
  if (.Internal(file.exists(children_file()))) {
    send_batches("observed", "observations", unique(readLines(children_file(), encoding = "UTF-8")))
    unlink(children_file())
  }
}

note_packages <- function(packages, libraries) {
  others <- vapply(setdiff(if (is.null(libraries)) .libPaths() else libraries, notes$libraries), absolute, "")
  notes$other_libraries <- union(notes$other_libraries, others)
  for (package in as.character(packages)) {
    note("package", package)
    if (package == "callr") note("child") # It starts R from compiled code.
    for (library in others) note("package", package, file.path(library, package))
  }
}

note_mapping <- function() notes$mapped <- TRUE

note_libraries <- function() {
  notes$mapped <- FALSE
  if (!.Internal(file.exists("/proc/self/maps"))) return(invisible()) # Only Linux has it.
  paths <- sub("^[^/]*", "", grep(" r-xp .*/[^/]*[.]so[^/]*$", readLines("/proc/self/maps"), value = TRUE, perl = TRUE))
  paths <- paths[!startsWith(paths, notes$temporary) & !startsWith(paths, paste0(worker$root, "/"))]
  for (path in sub(" \\(deleted\\)$", "", paths)) note("library", path = path)
}

# A string among the parameters may name a function, as in sapply(x, context$parameters$statistic).
note_names <- function(values) {
  for (value in values) {
    if (is.list(value)) note_names(value)
    if (is.character(value)) for (name in value[nchar(value, "bytes") < 256L & !is.na(value)]) note("name", name)
  }
}

# Nothing watches another R.
note_command <- function(words) if (any(grepl("\\b(R|Rscript)\\b", words, useBytes = TRUE))) note("child")
