"""From trips to a model. `train.train` is the one way in."""
