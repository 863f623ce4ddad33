# Records second_cohort.json. Run from the root of the repository, after
# python -c "from tests.signatures.test_second_cohort import write_for_r; write_for_r('FOLDER')":
# Rscript tests/signatures/second_cohort.R FOLDER
suppressMessages({library(survival); library(riskRegression); library(pROC); library(prodlim)})
folder <- commandArgs(TRUE)[1]
d <- read.csv(file.path(folder, "cohort.csv"))
weights <- read.csv(file.path(folder, "weights.csv"))
d$score <- drop(scale(d[weights$gene]) %*% weights$weight)
z <- qnorm(0.975)

c_index <- concordance(Surv(ifelse(status == 2, 1e6, years), status == 1) ~ score, d, reverse = TRUE)
at <- Score(list(d$score), Hist(years, status) ~ 1, d, times = 3, cause = 1, metrics = "auc", null.model = FALSE)$AUC$score
classes <- ci.auc(roc(d$poor, d$score, direction = "<", levels = 0:1), method = "delong")

added <- function(without, with) {
  slope <- coef(with)[["score"]] + c(0, -z, z) * sqrt(vcov(with)["score", "score"])
  c(2 * as.numeric(logLik(with) - logLik(without)), exp(slope * sd(d$score)))
}
cox <- coxph(Surv(years, status == 1) ~ size + grade, d)
logistic <- glm(poor ~ size + grade, binomial, d, control = list(epsilon = 1e-12))
recorded <- list(
  concordance = c_index$concordance + c(0, -z, z) * sqrt(c_index$var),
  at_3 = c(at$AUC, at$lower, at$upper),
  classes = as.numeric(classes)[c(2, 1, 3)],
  cox = added(cox, update(cox, ~ . + score)),
  logistic = added(logistic, update(logistic, ~ . + score))
)
lines <- sprintf('"%s": [%s]', names(recorded), sapply(recorded, function(x) paste(sprintf("%.10g", x), collapse = ", ")))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "tests/signatures/second_cohort.json")
