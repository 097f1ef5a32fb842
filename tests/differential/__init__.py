"""Generates well-typed programs, runs each on the evaluator and on a device, and shrinks those that differ."""
