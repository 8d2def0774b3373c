"""All of the product's logic, one subpackage per subject. Nothing here imports Dagster."""

import os

# Our matrices are small: further BLAS threads only spin, at the cost of a core. This must precede NumPy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
