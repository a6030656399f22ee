# Forks that each start from the code and data that one process has loaded.

# A fork would lack any other thread. And data.table drops to one thread in a fork, whatever the policy says.
can_fork <- function() {
  worker$has_fork_pipes && length(list.files("/proc/self/task")) == 1L &&
    !(isNamespaceLoaded("data.table") && Sys.getenv("OMP_NUM_THREADS", "1") != "1")
}

# Returns the fork's process ID, or 0 in the fork.
fork <- function(call) {
  hold_inputs(call)
  if (!can_fork()) unsupported("a fork is unsafe: this process has other threads")
  report() # or each fork would report what loading the inputs has loaded
  # R reaps a fork only once it is let go of, so the engine could read how the last one ended.
  if (!is.null(worker$last_fork)) .Call(parallel:::C_mc_rm_child, worker$last_fork)
  pid <- .Call(parallel:::C_mc_fork, FALSE)[[1L]]
  if (pid == 0L) begin_fork() else worker$last_fork <- pid
  pid
}

begin_fork <- function() {
  switch_to_fork_channel()
  worker$is_new_fork <- TRUE
  # R then seeds itself at the first draw, as a new process would.
  if (!worker$seeded && exists(".Random.seed", globalenv())) rm(".Random.seed", envir = globalenv())
}

# Leaves none of our garbage, nor an earlier call's, to be collected on the clock. A full collection writes to every
# page of R's small objects, so a fork copies them now: on the clock, that doubled the time of a short method.
settle_memory <- function(is_new_fork) {
  .Internal(gc(FALSE, FALSE, is_new_fork))
  if (is_new_fork) rehearse()
}
