"""Who is one person, and the rule that limits what a model learns of them."""
