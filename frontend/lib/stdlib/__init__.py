"""Python's own modules. The evaluator imports each by its bare name."""
