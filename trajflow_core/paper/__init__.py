"""The paper's recipe, its ablations and its baselines, and `reproduction`, which compares them.

They are one generator under different settings:

    settings -> space (normalisation, harmonizer) -> conditions -> objective over a backbone -> recipe
"""
