"""Covariates as the terms of a regression model: their order, their splines and their collinearity."""
