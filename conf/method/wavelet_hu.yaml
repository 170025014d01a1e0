# Matching baseline: Hu's invariants, searched from coarse to fine over a Haar pyramid
_target_: aeroexp.tasks.matching.methods.wavelet_hu.WaveletHu
source: edges # moments of Canny's edges, or of the grey levels
levels: 2 # halvings; the coarsest level is searched in full
candidates: 8 # places followed down to the next level
