"""The Compare page: real and generated trips in verdicts and scores, on maps, in pairs and in histograms."""
