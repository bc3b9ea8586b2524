"""`bench faults`: break something at a random moment of a sort, and audit what follows."""
