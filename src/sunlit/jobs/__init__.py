"""Many renders: batches and data sets."""
