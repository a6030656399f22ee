"""The Python side of Metewand: what a benchmark's functions may import."""
