# Seconds for one survdiff call at each of the given pairs of cuts, and each chi-square.
suppressMessages({library(survival); library(jsonlite)})
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
pairs <- matrix(as.numeric(arguments[-1]), ncol = 2, byrow = TRUE)
test <- function(cuts) survdiff(Surv(time, event) ~ findInterval(x, cuts, left.open = TRUE), data)$chisq
invisible(test(pairs[1, ]))
seconds <- system.time(statistics <- apply(pairs, 1, test))[["elapsed"]]
cat(toJSON(list(seconds = seconds / nrow(pairs), statistics = I(statistics)), digits = NA, auto_unbox = TRUE))
