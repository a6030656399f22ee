# Does once, as the code loads, what each measurement would otherwise do on the clock.

# An entry is a package or package::name. What fails here fails again when the code gets to it, if it does.
preload <- function(entries) {
  for (parts in strsplit(as.character(entries), "::", fixed = TRUE)) {
    try(silent = TRUE, get0(c(parts, ".packageName")[[2L]], loadNamespace(parts[[1L]])))
  }
}

# Attaching a package changes what names mean, so it is done early only where it is the first thing to happen.
attach_opening <- function(callback) {
  if (!is.function(callback) || !is_call_to(body(callback), "{")) return(invisible())
  for (statement in as.list(body(callback))[-1L]) {
    if (!is_attaching(statement)) break
    try(suppressWarnings(eval(statement, globalenv())), silent = TRUE)
  }
}

is_attaching <- function(code) {
  if (!is.call(code) || length(code) < 2L) return(FALSE)
  if (is_call_to(code, c("suppressMessages", "suppressWarnings", "suppressPackageStartupMessages"))) {
    return(is_attaching(code[[2L]]))
  }
  is_call_to(code, c("library", "require")) && all(names(code) %in% c("", "quietly", "warn.conflicts"))
}

# The functions of a package come compiled as well.
compile_ahead <- function(callbacks) {
  if (worker$jit == 0L) return(callbacks)
  for (name in ls(globalenv())) {
    if (bindingIsActive(name, globalenv()) || bindingIsLocked(name, globalenv())) next
    original <- get(name, globalenv())
    if (typeof(original) != "closure" || is.object(original)) next
    assign(name, compiled(original), globalenv())
    callbacks[vapply(callbacks, identical, NA, original)] <- list(get(name, globalenv()))
  }
  lapply(callbacks, compiled)
}

compiled <- function(f) {
  if (typeof(f) != "closure" || is_compiled(f)) return(f)
  tryCatch(compiler::cmpfun(f, list(suppressAll = TRUE)), error = function(e) f)
}
