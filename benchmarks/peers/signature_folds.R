# A peer fitted without each outer fold, and its scores for that fold. Arguments: the table, the peer, the folds.
# The table is genes x samples. Its first rows are the event or class, the time, and for each fold 1 where left out.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[2]
folds <- as.integer(arguments[3])
samples <- length(scan(arguments[1], "", sep = ",", nlines = 1, quiet = TRUE))
table <- matrix(scan(arguments[1], sep = ",", skip = 1, quiet = TRUE), nrow = samples)
event <- table[, 1]
time <- table[, 2]
values <- table[, -seq_len(2 + folds)]

lasso <- function(x, y, new, ...) {
  cv <- glmnet::cv.glmnet(x, y, nfolds = 5, ...)
  list(list(scores = c(predict(cv, new, s = "lambda.min")), genes = cv$nzero[[which(cv$lambda == cv$lambda.min)]]))
}

# Two thresholds from one cross-validation: the least error, as pamr's manual has it, and the highest AUC.
centroids <- function(x, y, new) {
  data <- list(x = t(x), y = factor(y))
  capture.output(fit <- pamr::pamr.train(data), cv <- pamr::pamr.cv(fit, data, nfold = 5))
  case_ranks <- apply(log(cv$prob[, 2, ]) - log(cv$prob[, 1, ]), 2, function(odds) sum(rank(odds)[y == 1]))
  lapply(list(cv$error, -case_ranks), function(loss) {
    best <- max(which(loss == min(loss)))
    chance <- pamr::pamr.predict(fit, t(new), fit$threshold[best], type = "posterior")
    list(scores = unname(log(chance[, 2]) - log(chance[, 1])), genes = fit$nonzero[[best]])
  })
}

invisible(loadNamespace(if (peer == "pamr") "pamr" else "glmnet"))
fits <- lapply(seq_len(folds), function(fold) {
  test <- table[, 2 + fold] == 1
  means <- colMeans(values[!test, ], na.rm = TRUE)
  gaps <- which(is.na(values), arr.ind = TRUE)
  values[gaps] <- means[gaps[, 2]]
  x <- values[!test, !is.nan(means)]
  new <- values[test, !is.nan(means)]
  set.seed(0)
  seconds <- system.time(rules <- switch(peer,
    pamr = centroids(x, event[!test], new),
    logistic = lasso(x, event[!test], new, family = "binomial"),
    cox = lasso(x, survival::Surv(time, event)[!test], new, family = "cox", nlambda = 30)
  ))[["elapsed"]]
  list(rules = rules, seconds = seconds)
})
cat(jsonlite::toJSON(fits, auto_unbox = TRUE, digits = NA))
