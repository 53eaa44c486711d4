"""The models, the human data, and the scoring and fitting that join them."""
