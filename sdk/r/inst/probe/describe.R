# Says which R this is and where it finds packages. It runs after the user's start-up files, and so trusts only base R.

local(envir = new.env(parent = baseenv()), {
  arguments <- commandArgs(trailingOnly = TRUE)
  sys.source(file.path(arguments[[1L]], "R", "json.R"), environment())
  strings <- function(x) json_list(quoted(enc2utf8(unique(x))))
  listed <- function(variable) path.expand(strsplit(Sys.getenv(variable), ":", fixed = TRUE)[[1L]])
  standard <- c("stats", "utils", "graphics", "grDevices", "methods")
  generics <- c(
    .S3_methods_table[, "generic"], .S3PrimitiveGenerics, names(.knownS3Generics), names(.GenericArgsEnv),
    c("[", "[[", "$", "[<-", "[[<-", "$<-", "unlist", "nchar", "lengths", "as.vector", "matrixOps"),
    unlist(lapply(standard, function(package) parseNamespaceFile(package, .Library)$S3methods[, 1L]))
  )
  fields <- c(
    version = quoted(paste(R.version$major, R.version$minor, sep = ".")),
    build = strings(c(R.version.string, R.version$platform, read.dcf(system.file("DESCRIPTION"), "Built"))),
    home = quoted(normalizePath(R.home())),
    folders = strings(vapply(c("share", "etc", "include", "modules"), R.home, "")),
    libraries = strings(.libPaths()),
    candidates = strings(c(listed("R_LIBS"), listed("R_LIBS_USER"), listed("R_LIBS_SITE"))),
    linked = strings(listed("LD_LIBRARY_PATH")),
    generics = strings(generics)
  )
  writeLines(json_object(names(fields), fields), file.path(arguments[[2L]], "answer"), useBytes = TRUE)
})
