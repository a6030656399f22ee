\name{evaluation}
\alias{evaluation}
\alias{exclusion}
\title{Answers of an Evaluator and of an Applicability Check}
\description{
  An evaluator returns \code{evaluation()} to give a verdict with its metrics.
  A method's \code{applicable} callback returns \code{exclusion()} to say that
  the method cannot do a configuration.
}
\usage{
evaluation(metrics, verdict)
exclusion(code, message)
}
\arguments{
  \item{metrics}{A named list.}
  \item{verdict}{One of \code{"invalid"}, \code{"reached"}, \code{"not_reached"} and \code{"not_required"}.}
  \item{code}{A short name for the reason.}
  \item{message}{The reason, for people.}
}
\value{A list of the arguments, with a class that the worker recognises.}
\examples{
evaluation(list(gap = 1e-9), "reached")
exclusion("too_large", "at most 100 rows")
}
