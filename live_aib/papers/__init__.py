"""The offline diarizers of the two Information Bottleneck papers, built from the live engine's kernels."""
