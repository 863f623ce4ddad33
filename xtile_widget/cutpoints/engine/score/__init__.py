"""The score test of adding groups to a null model, for covariates, competing events and treatment interactions."""
