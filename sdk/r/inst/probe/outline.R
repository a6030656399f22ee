# Outlines one file of R code without running it: its functions, the rest, and what each refers to.

arguments <- commandArgs(trailingOnly = TRUE)
invisible(compiler::enableJIT(0L))
source(file.path(arguments[[1L]], "R", "json.R"))
source(file.path(arguments[[1L]], "inst", "worker", "text.R"))

# These find a function by a name, which may be computed.
finders <- c(
  "get", "get0", "mget", "dynGet", "exists", "existsFunction", "getFunction", "getAnywhere", "match.fun", "do.call",
  "call", "as.name", "as.symbol", "str2lang", "str2expression", "parse"
)
# These find whatever a text names.
parsers <- c("str2lang", "str2expression", "parse")
# These see all the functions there are.
listers <- c("ls", "objects", "lsf.str", "apropos", "globalenv", ".GlobalEnv", "getS3method", "methods")
# The engine looks for these among the names, however they are spelled.
watched <- c(listers, "source", "sys.source", "list.files", "dir", "Sys.glob", ".packages")
package_loaders <- c("library", "require", "loadNamespace", "requireNamespace")

# As in x[, 1], or the default of a parameter that has none.
is_omitted <- function(parts, i) is.symbol(parts[[i]]) && !nzchar(as.character(parts[[i]]))

# Walks code, and returns an environment of what it mentions.
survey <- function(code) {
  found <- new.env()
  add <- function(kind, values) found[[kind]] <- c(found[[kind]], values)
  walk <- function(node) {
    if (is.symbol(node)) return(add("read", as.character(node)))
    if (is.character(node)) return(add("strings", node))
    if (is.call(node)) node <- survey_call(node, add)
    if (is.list(node)) for (i in seq_along(node)) if (!is_omitted(node, i)) walk(node[[i]])
  }
  walk(code)
  found
}

# Notes what a call means, and returns the parts of it that are left to walk.
survey_call <- function(node, add) {
  parts <- as.list(node)
  head <- if (is_call_to(parts[[1L]], c("::", ":::"))) parts[[1L]][[3L]] else parts[[1L]]
  if (!is.symbol(head)) return(parts)
  name <- as.character(head)
  if (is.symbol(parts[[1L]]) || is_base(parts[[1L]])) add("called", name)
  if (length(parts) > 1L && !is_omitted(parts, 2L)) survey_arguments(name, parts[-1L], add)
  if (is_opaque(node)) return(list())
  if (name %in% c("$", "@")) parts[2L] else if (is.symbol(parts[[1L]])) parts[-1L] else parts
}

# Many scripts open with the second, which looks at no function.
is_opaque <- function(node) is_call_to(node, c("::", ":::")) || identical(node, quote(rm(list = ls())))

is_base <- function(qualified) identical(qualified[[2L]], quote(base)) && as.character(qualified[[3L]]) %in% watched

survey_arguments <- function(name, arguments, add) {
  first <- arguments[[1L]]
  word <- if (is.symbol(first) || is.character(first)) as.character(first) else ""
  if (name %in% finders) survey_finder(name, word, is.character(first), add)
  if (name %in% package_loaders && is.null(arguments[["character.only"]])) add("packages", word)
  if (name %in% c("::", ":::")) add("packages", paste(arguments, collapse = "::"))
  if (name %in% c("file.path", "here", "paste0")) add("strings", joined(arguments, if (name == "paste0") "" else "/"))
  if (name %in% c("function", "for", "<-", "=")) survey_binding(name, first, add)
}

survey_finder <- function(name, word, is_text, add) {
  add(if (is_text) "called" else "finds", word)
  if (is_text && name %in% parsers) add("strings", strsplit(word, "[^[:alnum:]._]+")[[1L]])
}

survey_binding <- function(name, target, add) {
  if (name == "function") return(add("bound", names(target)))
  # names(x) <- y calls `names<-`.
  while (is.call(target) && length(target) > 1L && !is_omitted(target, 2L)) {
    add("called", paste0(deparse(target[[1L]])[[1L]], "<-"))
    target <- target[[2L]]
  }
  if (is.symbol(target)) add("bound", as.character(target))
}

# The names that code may read before it has bound them, as in sd <- apply(x, 2, sd). Those may be functions.
read_unbound <- function(node, bound = character()) {
  if (is.symbol(node)) return(if (!as.character(node) %in% bound) as.character(node))
  if (!is.call(node) && !is.list(node)) return(NULL)
  parts <- as.list(node)
  if (is_call_to(node, "function")) bound <- c(bound, names(parts[[2L]]))
  if (is_call_to(node, c("$", "@"))) parts <- parts[2L]
  if (is_call_to(node, "for")) {
    return(c(read_unbound(parts[[3L]], bound), read_unbound(parts[[4L]], c(bound, as.character(parts[[2L]])))))
  }
  if (!is.null(assigned_name(node))) parts <- parts[3L]
  read_in_turn(parts, bound, is.list(node) || is_call_to(node, "{"))
}

# Only in a block is one part sure to have run before the next.
read_in_turn <- function(parts, bound, is_block) {
  read <- NULL
  for (i in seq_along(parts)) {
    if (is_omitted(parts, i)) next
    read <- c(read, read_unbound(parts[[i]], bound))
    if (is_block) bound <- c(bound, assigned_name(parts[[i]]))
  }
  read
}

assigned_name <- function(node) {
  if (is_call_to(node, c("<-", "=")) && length(node) == 3L && is.symbol(node[[2L]])) as.character(node[[2L]])
}

joined <- function(parts, separator) if (all(vapply(parts, is.character, NA))) paste(parts, collapse = separator)

strings_text <- function(x) {
  x <- enc2utf8(as.character(unique(x)))
  json_list(quoted(x[!is.na(x) & validUTF8(x) & nzchar(x) & nchar(x, "bytes") < 1024L]))
}

# Unlike deparse(), this loses no digit and tells any two trees apart.
code_text <- function(code) quoted(rawToChar(serialize(code, NULL, ascii = NA, version = 2L)))

# The variables are the names that the file's top level assigns.
unit_text <- function(code, variables, ...) {
  found <- survey(code)
  names <- c(found$called, setdiff(found$read, found$bound))
  reflects <- any(names %in% listers) || any(found$read %in% finders & !found$read %in% found$bound) ||
    any(found$finds %in% c("", found$bound, variables))
  strings <- c(found$strings, intersect(read_unbound(code), intersect(found$read, found$bound)))
  sprintf(
    "{\"digest\":%s,\"names\":%s,\"strings\":%s,\"packages\":%s,\"reflects\":%s}",
    code_text(list(code, ...)), strings_text(names), strings_text(strings), strings_text(found$packages),
    tolower(reflects)
  )
}

# A block for running the file as a script or by hand, which a worker never enters.
is_script_block <- function(code) {
  is_call_to(code, "if") && length(code) == 3L &&
    deparse1(code[[2L]]) %in% c("sys.nframe() == 0", "sys.nframe() == 0L", "interactive()", "FALSE")
}

outline_text <- function(all) {
  code <- all[!vapply(all, is_script_block, NA)]
  names <- vapply(code, defined_name, "")
  plain <- nzchar(names) & !names %in% names[duplicated(names)]
  variables <- survey(code[!plain])$bound
  # Whether a function is defined before or after a statement can matter, so each carries its place among them.
  functions <- vapply(which(plain), function(i) unit_text(code[[i]][[3L]], variables, sum(!plain[seq_len(i)])), "")
  sprintf(
    "{\"whole\":%s,\"top\":%s,\"functions\":%s}", code_text(all), unit_text(code[!plain], variables),
    json_object(enc2utf8(names[plain]), functions)
  )
}

path <- file.path(arguments[[2L]], "subject")
answer <- tryCatch(
  outline_text(as.list(parse(
    text = source_lines(readBin(path, "raw", file.size(path))), keep.source = FALSE, encoding = "UTF-8"
  ))),
  error = function(e) sprintf("{\"error\":%s}", quoted(legible(conditionMessage(e))))
)
writeLines(answer, file.path(arguments[[2L]], "answer"), useBytes = TRUE)
