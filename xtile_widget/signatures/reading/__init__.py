"""From the user's tables to the samples, outcomes and matrix of a discovery."""
