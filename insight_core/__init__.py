"""All of the product's logic, one subpackage per subject. Nothing here imports Dagster."""
