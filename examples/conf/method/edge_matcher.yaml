# Normalised correlation of edge strength.
_target_: edge_matcher.EdgeMatcher
blur: 1.5 # pixels
