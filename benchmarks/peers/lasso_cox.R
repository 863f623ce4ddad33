# 25 outer fits of cv.glmnet's Cox model. The table is genes x samples, with the event and the time first.
# The path ends at a tenth of the largest penalty: going on to the default hundredth takes several times as long.
suppressMessages({library(glmnet); library(survival)})
path <- commandArgs(trailingOnly = TRUE)[1]
samples <- length(scan(path, "", sep = ",", nlines = 1, quiet = TRUE))
table <- matrix(scan(path, sep = ",", skip = 1, quiet = TRUE), nrow = samples)
x <- table[, -(1:2)]
y <- Surv(table[, 2], table[, 1])
set.seed(0)
seconds <- system.time(for (run in 1:5) for (test in split(sample(samples), seq_len(samples) %% 5))
  cv.glmnet(x[-test, ], y[-test], family = "cox", nfolds = 5, nlambda = 30, lambda.min.ratio = 0.1))[["elapsed"]]
cat(sprintf('{"seconds": %f}\n', seconds))
