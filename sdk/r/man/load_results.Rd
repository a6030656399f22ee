\name{load_results}
\alias{load_results}
\title{Read the Results of a Benchmark}
\description{
  Runs \command{metewand export} and returns its rows.
}
\usage{
load_results(dir = ".", history = FALSE, program = "metewand")
}
\arguments{
  \item{dir}{A project, its evidence (\file{metewand-out}), or a file that was exported as JSON Lines.}
  \item{history}{Whether to add the rows that edits have superseded.}
  \item{program}{The \command{metewand} command, which a file does not need.}
}
\value{
  A data frame. Mappings are flattened into columns such as \code{metrics.gap}, an
  array is a list column, and what was not measured is \code{NA}.
}
\examples{
path <- tempfile()
writeLines('{"version": 1, "implementation": "fista", "metrics": {"gap": 1e-9}}', path)
load_results(path)
}
