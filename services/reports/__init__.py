"""The pages and tables of `fit`, `compare` and `reproduce`."""
