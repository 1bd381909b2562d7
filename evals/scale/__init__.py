"""Rehear's speed, and its conduct under faults. Linux only. docs/scale.md has the commands and the figures."""
