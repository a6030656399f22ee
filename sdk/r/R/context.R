# The `context` argument. A role has only the fields that its result is keyed on, and the others are errors.

# Who has each field.
holders <- c(
  problem_parameters = "every function but a dataset's",
  seed = "datasets and methods", small_seed = "datasets and methods",
  parent_seed = "datasets with `from:`", parent_small_seed = "datasets with `from:`",
  semantics = "evaluators", result_dir = "evaluators",
  prepared = "methods and evaluators", problem_dir = "methods and evaluators",
  control = "methods", trace = "methods",
  dataset_dir = "functions that are given data", output_dir = "datasets, preparations and methods"
)

`$.metewand_context` <- function(x, name) {
  value <- .subset2(x, name)
  if (is.null(value)) absent_field(x, name) else value
}

`[[.metewand_context` <- function(x, i, ...) `$.metewand_context`(x, i)

absent_field <- function(context, name) {
  if (!is.character(name) || name %in% names(context)) return(NULL)
  if (name == "result_dir" && !is.null(make <- attr(context, "make_result_dir"))) return(make())
  stop(call. = FALSE, if (name %in% names(holders)) {
    sprintf("context$%s is not available to %s: it is for %s", name, attr(context, "role"), holders[[name]])
  } else if (name %in% names(.subset2(context, "parameters"))) {
    sprintf("context has no %s: write context$parameters$%s", name, name)
  } else {
    sprintf("context has no %s: it has %s", name, toString(names(context)))
  })
}
