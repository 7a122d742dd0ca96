"""Feature construction from the fringes of decision trees."""
