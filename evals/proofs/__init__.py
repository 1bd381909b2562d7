"""Wrong and true verdicts, each with the best proof that could be written for it."""
