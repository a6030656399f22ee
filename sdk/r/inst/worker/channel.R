# The worker's ends of the pipes: frames in, frames out, and the log.

max_frame <- 1048576L
max_inline <- 32768L

# The state of this process.
worker <- new.env()

open_descriptor <- function(number, mode) file(paste0("/dev/fd/", number), mode, raw = TRUE)

open_channel <- function() {
  if (!all(file.exists(c("/dev/fd/3", "/dev/fd/4")))) {
    stop("This is a metewand worker, which `metewand build` starts with descriptors 3 and 4 open.", call. = FALSE)
  }
  # Before any file is opened, which could take these numbers.
  worker$has_fork_pipes <- all(startsWith(Sys.readlink(c("/proc/self/fd/5", "/proc/self/fd/6")), "pipe:") %in% TRUE)
  worker$pid <- Sys.getpid()
  worker$requests <- open_descriptor(3L, "rb")
  worker$replies <- open_descriptor(4L, "wb")
  worker$log <- open_descriptor(2L, "ab") # The user's code may divert the standard ones.
  worker$quit <- quit
  # This keeps them from closeAllConnections().
  all_connections <- getAllConnections
  ours <- function() c(worker$requests, worker$replies, worker$log, worker$input)
  replace_base("getAllConnections", function() setdiff(all_connections(), ours()))
}

switch_to_fork_channel <- function() {
  close(worker$requests)
  close(worker$replies)
  worker$pid <- Sys.getpid()
  worker$requests <- open_descriptor(5L, "rb")
  worker$replies <- open_descriptor(6L, "wb")
  worker$has_fork_pipes <- FALSE
  # R has made standard input a pipe from the template. The next file to be opened takes its place.
  parallel:::closeFD(c(0L, 3L, 4L))
  worker$input <- file("/dev/null", "rb", raw = TRUE)
}

# Returns the next request's line, or exits after the last.
read_line <- function() {
  line <- .Internal(readLines(worker$requests, 1L, TRUE, FALSE, "UTF-8", FALSE))
  if (length(line) == 0L) leave(0L)
  line
}

read_request <- function(line = read_line()) {
  if (nchar(line, "bytes") > max_frame) {
    send("{\"type\":\"error\",\"code\":\"unsupported\",\"message\":\"a frame is over the limit of 1 MiB\"}")
    leave(1L)
  }
  request <- tryCatch(parse_text(line), error = function(e) unsupported("cannot read a request: ", conditionMessage(e)))
  if (!is.list(request) || !is_string(request[["type"]])) unsupported("a request must be an object with a type")
  attr(request, "text") <- line
  request
}

unsupported <- function(...) stop(errorCondition(paste0(...), class = "metewand_unsupported"))

send <- function(frame) {
  if (Sys.getpid() != worker$pid) leave(0L) # a process that the user's code forked
  .Internal(flush(stdout()))
  .Internal(writeLines(frame, worker$replies, "\n", TRUE))
  .Internal(flush(worker$replies))
}

# Sends a long list of JSON texts as the field of as many frames as it needs.
send_batches <- function(type, field, texts) {
  for (batch in split(texts, cumsum(nchar(texts, "bytes") + 1) %/% (max_frame / 2))) {
    send(sprintf("{\"type\":\"%s\",\"%s\":%s}", type, field, json_list(batch)))
  }
}

mark_log <- function(mark) {
  flush(stdout())
  writeLines(mark, worker$log, sep = "", useBytes = TRUE)
  flush(worker$log)
}

leave <- function(status) worker$quit("no", status, FALSE)

any_quoted <- function(text) quoted(legible(text))
