# Median seconds of five coxph fits of every other column, and the coefficients.
suppressMessages({library(survival); library(jsonlite)})
data <- read.csv(commandArgs(TRUE)[1])
fit <- function() coxph(Surv(time, event) ~ ., data, timefix = FALSE)
model <- fit()
seconds <- median(replicate(5, system.time(fit())[["elapsed"]]))
cat(toJSON(list(seconds = seconds, coefficients = unname(coef(model))), digits = NA, auto_unbox = TRUE))
