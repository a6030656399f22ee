# Changes functions of base R within this process.

replace_base <- function(name, replacement, env = baseenv()) {
  unlockBinding(name, env)
  assign(name, if (is_compiled(replacement)) replacement else never_compiled(replacement), env)
  lockBinding(name, env)
}

# Has a function of base R make a call of ours first, and returns it as it was.
watch_base <- function(name, call, env = baseenv()) {
  original <- watched <- get(name, env)
  call[[1L]] <- get(as.character(call[[1L]]))
  # In the function's own frame, so that it sees its arguments and its caller as before.
  body(watched) <- as.call(list(our_code, call("{", call, body(original))))
  replace_base(name, watched, env)
  invisible(original)
}
