# Lays out the SDK, with the worker's code, as an installed package. R CMD INSTALL would take
# seconds, most of them to compile code that no clock covers.

arguments <- commandArgs(trailingOnly = TRUE)
sdk <- arguments[[1L]]
target <- file.path(arguments[[2L]], "metewand")
invisible(compiler::enableJIT(0L))

# What runs on a method's clock.
timed <- c(
  "read_line", "send", "pause", "run_method", "user_code", "record", "check_index", "kept_metrics", "meets",
  "ignore_point", "$.metewand_context", "deliver", "encode", "value_text", "declared_type", "is_scalar",
  "scalar_text", "double_text", "list_text", "mapping_text", "call_method", "result_reply", "answer_first",
  "keep_stack"
)

code <- new.env(parent = .BaseNamespaceEnv)
for (file in list.files(file.path(sdk, c("R", "inst/worker")), full.names = TRUE)) {
  if (basename(file) != "main.R") sys.source(file, code, keep.source = FALSE)
}
stopifnot(timed %in% names(code))
options <- list(optimize = 3L, suppressAll = TRUE)
for (name in names(Filter(is.function, as.list(code)))) {
  f <- code[[name]]
  code[[name]] <- if (name %in% timed) compiler::cmpfun(f, options) else code$never_compiled(f)
}

for (folder in c("R", "Meta")) dir.create(file.path(target, folder), recursive = TRUE)
invisible(file.copy(file.path(sdk, c("DESCRIPTION", "NAMESPACE")), target))
built <- list(R = getRversion(), Platform = "", Date = "", OStype = "unix")
description <- list(DESCRIPTION = read.dcf(file.path(sdk, "DESCRIPTION"))[1L, ], Built = built)
saveRDS(structure(description, class = "packageDescription2"), file.path(target, "Meta", "package.rds"))

# The functions are stored without their environment, and get the namespace as they are read.
name_of <- function(env) if (identical(env, code)) "namespace"
saveRDS(as.list(code, all.names = TRUE), file.path(target, "R", "code.rds"), compress = FALSE, refhook = name_of)
writeLines(con = file.path(target, "R", "metewand"), deparse(quote(local({
  namespace <- parent.env(environment())
  image <- file.path(getNamespaceInfo(namespace, "path"), "R", "code.rds")
  list2env(readRDS(image, refhook = function(name) namespace), namespace)
}))))
