# Writes censored.json. From the checkout: Rscript tests/signatures/censored.R
suppressMessages({library(riskRegression); library(prodlim); library(survival); library(jsonlite)})
set.seed(1)
n <- 120
d <- data.frame(first = round(rnorm(n), 1), site = sample(c("a", "b"), n, TRUE))
d$grade <- findInterval(d$first + rnorm(n), c(-0.7, 0.7))
ends <- cbind(runif(n, 0, ifelse(d$site == "a", 9, 16)), rexp(n, 0.1 * exp(d$first)), rexp(n, 0.05))
d$time <- ceiling(apply(ends, 1, min))  # Whole years, so that all kinds of ending tie, at the horizons too.
d$cause <- max.col(-ends) - 1
d$event <- as.numeric(d$cause == 1)
d$first[1:6] <- NA
d$grade[5:14] <- NA
rows <- list()
for (status in c("event", "cause")) for (horizon in c(3, 5)) for (subgroup in c("all", "site = a", "site = b")) {
  area <- function(names) {
    k <- d[complete.cases(d[names]) & (subgroup == "all" | paste("site =", d$site) == subgroup), ]
    k$status <- k[[status]]
    Score(as.list(k[names]), Hist(time, status) ~ 1, k, times = horizon, metrics = "auc", cause = 1, null.model = FALSE)$AUC
  }
  for (name in c("first", "grade")) {
    own <- area(name)$score
    row <- list(status = status, score = name, horizon = horizon, subgroup = subgroup, auc = own$AUC, lower = own$lower,
                upper = own$upper)
    if (name == "grade") {
      gap <- area(c("grade", "first"))$contrasts
      row <- c(row, difference = gap$delta.AUC, difference_lower = gap$lower, difference_upper = gap$upper,
               difference_p = gap$p)
    }
    rows[[length(rows) + 1]] <- row
  }
}
write_json(list(table = as.list(d), aucs = rows), "tests/signatures/censored.json", auto_unbox = TRUE, digits = NA, na = "null")
