"""The conditions and ramps that trainers start from, and the limits on them."""
