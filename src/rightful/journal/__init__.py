"""Storage: hash-chained entries, and the tables derived from them."""
