# The script that the engine starts as an R worker. Its arguments are the SDK's library, and then the user's.

local({
  libraries <- commandArgs(trailingOnly = TRUE)
  # See jit.R.
  jit <- compiler::enableJIT(0L)
  .libPaths(gsub("([][*?\\\\])", "\\\\\\1", libraries), include.site = FALSE) # It takes wildcards.
  Sys.setenv(R_LIBS = paste(libraries, collapse = ":"))
  loadNamespace("metewand")$serve(jit)
})
