# R's answers for a study, given only its split and its groups. Run by `python -m tests.studies.cohorts`.
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(jsonlite)})
times <- c(0.5, 1)

answer <- function(data) {
  ladder <- c("low", "middle", "high")
  for (name in c("a_group", "b_group", "risk_group")) data[[name]] <- droplevels(factor(data[[name]], ladder))
  data$site <- factor(data$site, c("south", "east", "north"))
  training <- data[data$set == "training", ]
  held <- data[data$set == "validation", ]
  has_competing <- max(data$cause) == 2
  design <- function(terms, rows) model.matrix(terms, rows)[, -1, drop = FALSE]
  fit <- function(terms) {
    if (has_competing) crr(training$time, training$cause, design(terms, training), gtol = 1e-12, maxiter = 50)
    else coxph(update(terms, Surv(time, cause) ~ .), training, control = coxph.control(eps = 1e-11))
  }
  terms <- ~ a_group + b_group + age + smoker + site
  model <- fit(terms)
  score <- round(drop(design(terms, held) %*% model$coef), 9)
  stage <- round(drop(design(~stage, held) %*% fit(~stage)$coef), 9)
  chance <- if (has_competing) {
    incidence <- predict(model, design(terms, held))
    incidence[findInterval(times, incidence[, 1]), -1]
  } else summary(survfit(model, held), times = times)$surv
  clock <- ifelse(held$cause == 2, max(held$time) + 1, held$time)
  both <- lapply(list(score, stage), function(x) concordance(Surv(clock, held$cause == 1) ~ x, reverse = TRUE, influence = 1))
  areas <- Score(list(stage = stage, score = score), Hist(time, cause) ~ 1, held, times = times, metrics = "auc",
                 cause = 1, null.model = FALSE)$AUC
  own <- areas$score[areas$score$model == "score", ]
  list(
    ratios = unname(exp(model$coef)), errors = sqrt(diag(model$var)), smoker = unname(exp(fit(~smoker)$coef)),
    chi_square = if (has_competing) NA else survdiff(Surv(time, cause) ~ risk_group, held)$chisq,
    predicted = c(sapply(levels(held$risk_group), function(group) rowMeans(chance[, held$risk_group == group]))),
    estimate = c(both[[1]]$concordance, own$AUC), error = c(sqrt(both[[1]]$var), own$se),
    difference_estimate = c(both[[1]]$concordance - both[[2]]$concordance, areas$contrasts$delta.AUC),
    difference_error = c(sqrt(sum((both[[1]]$dfbeta - both[[2]]$dfbeta)^2)), areas$contrasts$se)
  )
}

data <- read.csv(commandArgs(TRUE)[1])
cat(toJSON(unname(lapply(split(data, data$seed), answer)), digits = 12))
