# Loads the user's code into the global environment, as source() would.

load_callbacks <- function(named) {
  follow_source("source", "local")
  follow_source("sys.source", "envir")
  for (name in c("quit", "q")) replace_base(name, refuse_quit)
  worker$seeded <- FALSE
  plain_set_seed <- watch_base("set.seed", quote(note_seed(seed)))
  callbacks <- list()
  # Files may use one name for different functions, so each is taken as its file has loaded.
  files <- vapply(named, `[[`, "", "file")
  for (file in unique(files)) {
    user_code(run_file(file, globalenv()))
    callbacks[names(named)[files == file]] <- lapply(named[files == file], find_callback)
  }
  replace_base("set.seed", plain_set_seed)
  unwatched(preload(worker$tracking$preload))
  unwatched(attach_opening(if (is.null(callbacks$prepare)) callbacks[["function"]] else callbacks$prepare))
  compile_ahead(callbacks)
}

note_seed <- function(seed) worker$seeded <- !is.null(seed)

refuse_quit <- function(save = "default", status = 0, runLast = TRUE) {
  if (Sys.getpid() != worker$pid) leave(status)
  # Not an error, which the code might catch and carry on.
  stop(simpleCondition("the code called quit() instead of returning"))
}

find_callback <- function(place) {
  found <- get0(place$symbol, globalenv(), inherits = FALSE)
  if (is.function(found)) return(found)
  if (!is.null(found)) stop(place$symbol, " in ", place$file, " is not a function", call. = FALSE)
  note("code")
  defined <- names(Filter(is.function, as.list(globalenv(), sorted = TRUE)))
  others <- if (length(defined) > 0L) paste("; it has", toString(defined))
  stop(place$file, " defines no function ", place$symbol, others, call. = FALSE)
}

# Runs a file of the working folder, with a tripwire in place of each function that the key leaves out.
run_file <- function(file, env, chdir = FALSE) {
  code <- our_code(parse_file(file))
  if (chdir) {
    previous <- setwd(dirname(file.path(worker$root, file)))
    on.exit(setwd(previous))
  }
  dormant <- worker$tracking$dormant[[file]]
  last <- NULL
  for (i in seq_along(code)) {
    name <- defined_name(code[[i]])
    # The last value is what source() returns, which no tripwire could guard.
    if (name %in% dormant) {
      set_tripwire(name, eval(code[[i]][[3L]], env), env)
      last <- list(value = forwarder(name, env), visible = FALSE)
    } else {
      last <- withVisible(eval(code[i], env))
    }
  }
  invisible(last)
}

parse_file <- function(file) {
  path <- file.path(worker$root, file)
  connection <- unwatched(file(path, "rb", raw = TRUE))
  on.exit(close(connection))
  lines <- source_lines(readBin(connection, "raw", file.size(path)))
  parse(text = lines, srcfile = srcfilecopy(file, lines), keep.source = TRUE, encoding = "UTF-8")
}

# The function works as usual, but a result that looked at it depends on all the code.
set_tripwire <- function(name, value, env) {
  force(value)
  armed <- TRUE
  if (exists(name, env, inherits = FALSE)) rm(list = name, envir = env)
  makeActiveBinding(name, env = env, function(replacement) {
    if (missing(replacement) && !notes$watching) return(value)
    if (!missing(replacement)) value <<- replacement else if (armed) note("code")
    armed <<- FALSE
    value
  })
}

forwarder <- function(name, env) {
  force(name)
  function(...) get(name, env)(...)
}

# Has source() and sys.source() load the project's files as we do.
follow_source <- function(name, scope) {
  original <- get(name, baseenv())
  replace_base(name, function(file, ...) {
    given <- match.call(original)
    relative <- if (!missing(file) && is_string(file)) note_source(file)
    if (!isTRUE(relative %in% worker$tracking$code) || "encoding" %in% names(given) && !is_utf8_file(file)) {
      # Where the caller's frame is meant, the original must not take ours.
      if (!missing(file)) given$file <- file
      given[[1L]] <- original
      return(invisible(eval(given, parent.frame())))
    }
    env <- eval(given[[scope]], parent.frame())
    if (isTRUE(env)) env <- parent.frame()
    if (!is.environment(env)) env <- if (name == "source") globalenv() else baseenv()
    run_file(relative, env, isTRUE(eval(given$chdir, parent.frame())))
  })
}

is_utf8_file <- function(path) all(validUTF8(unwatched(readLines(path, warn = FALSE))))
