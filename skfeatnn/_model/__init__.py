"""What a fitted model is, and how it predicts. No training code is here."""
