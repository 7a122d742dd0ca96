"""From a user's table and labels to numbers: schema, cuts, targets and folds."""
