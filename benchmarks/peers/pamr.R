# Five runs of pamr's 5-fold cross-validation over 30 thresholds. The table is genes x samples, labels first.
suppressMessages(library(pamr))
path <- commandArgs(trailingOnly = TRUE)[1]
samples <- length(scan(path, "", sep = ",", nlines = 1, quiet = TRUE))
table <- matrix(scan(path, sep = ",", skip = 1, quiet = TRUE), ncol = samples, byrow = TRUE)
data <- list(x = table[-1, ], y = factor(table[1, ]))
set.seed(0)
invisible(capture.output({
  fit <- pamr.train(data, n.threshold = 30)
  pamr.cv(fit, data, nfold = 5)
  seconds <- system.time(for (run in 1:5) cv <- pamr.cv(fit, data, nfold = 5))[["elapsed"]]
}))
cat(sprintf('{"seconds": %f, "error": %f}\n', seconds, min(cv$error)))
