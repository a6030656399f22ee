# A worker's life: say hello, load the user's code, and answer requests. See docs/protocol.md.

protocol <- 1L
served <- list(
  dataset = "materialize", preparation = "prepare", evaluator = "evaluate",
  implementation = c("execute", "reset", "applicable")
)

serve <- function(jit) {
  worker$jit <- jit
  worker$root <- getwd()
  options(warn = 1L, keep.parse.data = FALSE) # Otherwise warnings wait for a prompt that never comes.
  loadNamespace("parallel")
  open_channel()
  answer(attempt(greeting(read_request())))
  if (is.null(worker$callbacks)) leave(1L)
  repeat {
    worker$request <- NULL
    reply <- attempt(handle(read_request()))
    if (!is.null(mark <- worker$request[["log_mark"]])) mark_log(mark)
    if (identical(worker$request[["type"]], "execute")) answer_first(reply) else answer(reply)
  }
}

# Here and below, a reply is a frame without its closing brace.
greeting <- function(hello) {
  reply <- sprintf("{\"type\":\"hello\",\"protocol\":%d", protocol)
  if (hello[["type"]] == "hello" && !identical(hello[["protocol"]], protocol)) return(reply)
  if (hello[["type"]] != "hello" || !isTRUE(hello[["role"]] %in% names(served))) {
    unsupported("the first request must be a hello with one of the roles ", toString(names(served)))
  }
  worker$role <- hello[["role"]]
  worker$tracking <- lapply(hello[["tracking"]], revive)
  observe()
  worker$callbacks <- load_callbacks(hello[["callbacks"]])
  rehearse()
  capabilities <- json_list(quoted(c("pause", "reset", "trace", "batch", if (can_fork()) "fork")))
  sprintf("%s,\"role\":\"%s\",\"capabilities\":%s,\"pid\":%d", reply, worker$role, capabilities, worker$pid)
}

handle <- function(request) {
  if (request[["type"]] == "fork") {
    pid <- fork(request[["call"]])
    if (pid > 0L) return(sprintf("{\"type\":\"forked\",\"pid\":%d", pid))
    request <- request[["call"]]
  }
  worker$request <- request
  if (!request[["type"]] %in% served[[worker$role]]) {
    unsupported("this worker serves ", toString(served[[worker$role]]), ", not ", request[["type"]])
  }
  switch(request[["type"]],
    materialize = call_generator(request),
    prepare = call_preparation(request),
    applicable = call_applicable(request),
    execute = call_method(request),
    reset = call_reset(),
    evaluate = call_evaluator(request)
  )
}

answer <- function(reply) {
  force(reply)
  report()
  send(paste0(reply, "}"))
}

# Answers, which stops the engine's clock, and only then reports the rest.
answer_first <- function(reply) {
  send(paste0(reply, ",\"more\":true}"))
  report()
  if (!is.null(worker$recorder)) report_trace(worker$recorder)
  worker$recorder <- NULL
  send("{\"type\":\"done\"}")
}

pause <- function() {
  report()
  send("{\"type\":\"ready\"}")
  line <- read_line()
  if (line != "{\"type\":\"start\"}" && read_request(line)[["type"]] != "start") {
    unsupported("the request after ready must be start")
  }
}

# Runs our side of a call, so that a process has loaded it and taken its page faults before any clock starts.
rehearse <- function() deliver(list(a = 0.1, b = c(0.5, 1), c = 1L, d = "e"), stop, NULL, "result")
