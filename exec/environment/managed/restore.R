# Restores renv.lock into FOLDER/library, and lists what workers will find in FOLDER/versions.txt.
arguments <- commandArgs(trailingOnly = TRUE)
lockfile <- arguments[[1]]
folder <- arguments[[2]]
sink(stderr())

private <- file.path(folder, "library")
# renv writes settings into its project, so it gets one of ours.
project <- file.path(folder, "project")
dir.create(private)
dir.create(project)

# A project that renv set up has a copy of renv, and may have the only jsonlite.
own <- Sys.glob(file.path("renv", "library", c("*/*", "*/*/*"), "renv"))
known <- c(.libPaths(), dirname(own))
if (!requireNamespace("renv", lib.loc = known, quietly = TRUE)) {
  stop("this R has no renv; run install.packages(\"renv\")", call. = FALSE)
}
jsonlite <- find.package("jsonlite", lib.loc = known, quiet = TRUE)

# renv would pass over a package that another library has.
.libPaths(private, include.site = FALSE)
Sys.setenv(R_LIBS = private, R_LIBS_USER = private, R_LIBS_SITE = private)
records <- renv::lockfile_read(lockfile)$Packages
records$renv <- NULL
if (length(records) > 0) {
  renv::restore(project = project, library = private, lockfile = lockfile, exclude = "renv", prompt = FALSE)
}

# Every R worker needs jsonlite.
if (is.null(records$jsonlite)) {
  if (length(jsonlite) == 0) {
    stop("workers need jsonlite; add it to renv.lock with renv::record(\"jsonlite\")", call. = FALSE)
  }
  if (length(find.package("jsonlite", lib.loc = c(private, .Library), quiet = TRUE)) == 0) {
    stopifnot(file.copy(jsonlite, private, recursive = TRUE))
  }
}

version_of <- function(name) {
  found <- utils::packageDescription(name, lib.loc = c(private, .Library), fields = "Version")
  wanted <- records[[name]]$Version
  if (is.na(found) || (!is.null(wanted) && package_version(found) != package_version(wanted))) {
    stop("renv.lock asks for ", name, " ", wanted, ", but what was installed is ", found, call. = FALSE)
  }
  found
}
packages <- union(names(records), c(list.files(private), "jsonlite"))
writeLines(
  c(paste("R", getRversion()), paste("R_HOME", R.home()), paste(packages, vapply(packages, version_of, ""))),
  file.path(folder, "versions.txt")
)
