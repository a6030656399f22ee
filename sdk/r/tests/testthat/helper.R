# Loads the package from its sources, internals and all.
compiler::enableJIT(0L)
for (name in c("base64_dec", "base64_enc", "parse_json")) assign(name, getExportedValue("jsonlite", name))
for (file in list.files("../../R", full.names = TRUE)) sys.source(file, environment())

vectors <- function(name) jsonlite::read_json(file.path("../../../../fixtures", name, "v1.json"))

by_name <- function(entries) structure(entries, names = vapply(entries, `[[`, "", "name"))

new_folder <- function() {
  dir.create(folder <- tempfile())
  folder
}

# Writes a value as a worker would, and returns its folder.
stored <- function(value, shape = NULL) {
  folder <- new_folder()
  write_file(file.path(folder, "data.json"), charToRaw(encode(value, function() folder, shape)))
  folder
}
