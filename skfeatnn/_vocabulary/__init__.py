"""The words that every other layer shares: columns, cuts, conditions, information."""
