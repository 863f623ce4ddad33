# The expected values of test_replication.py:
#   python -c "from tests.cutpoints.second_cohorts import *; print(pd.concat(other_platform(), axis=1).to_csv())" |
#   Rscript tests/cutpoints/replication.R
library(survival)

data <- read.csv(file("stdin"))
data$y <- Surv(data$months, data$status == "Dead")
shares <- c(GENE0 = 107, GENE1 = 51, GENE2 = 56) / 150 # The low groups of the first cohort.
for (gene in names(shares)) {
  x <- data[[gene]]
  cuts <- head(sort(unique(x)), -1)
  data$high <- x > cuts[which.min(abs(ecdf(x)(cuts) - shares[gene]))]
  test <- survdiff(y ~ high + strata(site), data)
  ratio <- summary(coxph(y ~ high + strata(site), data))$conf.int[c(1, 3, 4)]
  cat(gene, table(data$high), format(c(pchisq(test$chisq, 1, lower.tail = FALSE), ratio), digits = 8), "\n")
}
