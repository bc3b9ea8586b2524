"""`bench kinds`: grouping by the model, beside grouping by colour and size."""
