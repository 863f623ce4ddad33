# For each cohort that cohorts.py sends: coxph's coefficients, their errors, and the two log likelihoods.
suppressMessages({library(survival); library(jsonlite)})

fit <- function(data) {
  # The warnings are of infinite coefficients, which the test tells by their errors.
  model <- suppressWarnings(coxph(
    Surv(time, event == "True") ~ skewed + second + third + age + high + strata(stratum), data,
    ties = data$ties[1],
    control = coxph.control(eps = 1e-11, toler.chol = 1e-14, iter.max = 200)
  ))
  unname(c(coef(model), sqrt(diag(model$var)), model$loglik))
}
data <- read.csv(file("stdin"), colClasses = c(event = "character"))
cat(toJSON(unname(lapply(split(data, data$seed), fit)), digits = I(9), na = "null"))
