# Makes the `context` of a call from its request. R/context.R has what the user's code sees of it.

no_fields <- structure(list(), names = character())

new_context <- function(request, role, visible, extra = NULL) {
  fields <- list(
    parameters = mapping_in(request, "parameters"), problem_parameters = mapping_in(request, "problem_parameters")
  )
  fields <- c(fields, request[visible[visible %in% names(request)]], extra)
  for (whose in c("", "parent_")) {
    if (!is.null(seed <- fields[[paste0(whose, "seed")]])) {
      fields[paste0(whose, c("seed", "small_seed"))] <- list(as.double(seed), as.integer(seed %/% 2^22))
    }
  }
  note_names(fields[c("parameters", "problem_parameters", "control", "semantics")])
  structure(fields, class = "metewand_context", role = role)
}

mapping_in <- function(request, name) if (length(request[[name]]) > 0L) revive(request[[name]]) else no_fields

as_problem <- function(request) {
  own <- request[[if (length(request[["parameters"]]) > 0L) "parameters" else "problem_parameters"]]
  request[c("parameters", "problem_parameters")] <- list(own, own)
  request
}
