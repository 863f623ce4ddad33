# Seconds for maxstat.test on each column after time and event, with the given P method.
suppressMessages({library(survival); library(maxstat); library(jsonlite)})
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
test <- function(x, permutations = 9999) {
  one <- data.frame(time = data$time, event = data$event, x = x)
  maxstat.test(Surv(time, event) ~ x, one, smethod = "LogRank", pmethod = arguments[2], B = permutations)$p.value
}
invisible(test(data[[3]], 10))
seconds <- system.time(p <- sapply(data[-(1:2)], test))[["elapsed"]]
cat(toJSON(list(seconds = seconds / length(p), p = p[[1]]), digits = NA, auto_unbox = TRUE))
