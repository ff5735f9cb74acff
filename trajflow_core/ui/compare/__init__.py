"""The Compare page: real and generated trips on maps, in pairs, in histograms and in scores."""
