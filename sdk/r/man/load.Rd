\name{load}
\alias{load}
\alias{read_json}
\title{Read a Stored Value}
\description{
  Reads a dataset or a result, with its arrays, sparse matrices and tables.
}
\usage{
load(file, ...)
read_json(path)
}
\arguments{
  \item{file}{A folder that holds \file{data.json}. Anything else goes to
    \code{base::\link[base]{load}}, which this function masks.}
  \item{\dots}{Passed on to \code{base::load}.}
  \item{path}{A JSON file. The arrays that it cites lie beside it.}
}
\value{The value, which is usually a named list.}
\examples{
path <- tempfile()
writeLines('{"values": [1.5, null], "label": "a"}', path)
read_json(path)
}
