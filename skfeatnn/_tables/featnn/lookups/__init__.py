"""A network whose first layer looks a few numbers up for each column."""
