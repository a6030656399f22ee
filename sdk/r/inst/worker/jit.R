# R compiles a function as it gets to be used, which takes many milliseconds and could fall on a method's clock.

# JIT compiling is on for the user's code, as in any R session, and off for ours.
user_code <- function(code) {
  .Internal(enableJIT(worker$jit))
  on.exit(worker$jit <- .Internal(enableJIT(0L)))
  code
}

our_code <- function(code) {
  level <- .Internal(enableJIT(0L))
  on.exit(.Internal(enableJIT(level)))
  code
}

is_compiled <- function(f) typeof(.Internal(bodyCode(f))) == "bytecode"

# Some of ours is called by the user's. This gives a function byte code of one
# instruction, which is to interpret its body, so that R takes it as compiled.
never_compiled <- function(f) {
  block <- call("{", body(f))
  scope <- compiler:::make.toplevelContext(compiler:::makeCenv(baseenv()))
  code <- compiler:::genCode(block, scope, function(buffer, scope) compiler:::cmpSpecial(block, buffer, scope))
  as.function(c(formals(f), code), environment(f))
}
