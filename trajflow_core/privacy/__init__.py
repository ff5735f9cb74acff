"""Who is one person, and the mechanism that protects them."""
