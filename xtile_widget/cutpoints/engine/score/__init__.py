"""The score test of adding groups to a null model: one criterion for covariates, competing events and benefit."""
