# Tracking: KCF with EdgeBoxes proposals, for a free aspect ratio (Huang et al.)
defaults: [kcf, _self_]
_target_: aeroexp.tasks.tracking.methods.kcfdp.Kcfdp
label_sigma: 0.06
learning_rate: 0.01
template_sides: [32, 160]
as_released: false # a proposal is scored exactly where it lies
proposal_window: 1.4 # the sides of the area that proposals come from, over the target's
proposals: 200 # the most that are considered
overlaps: [0.6, 0.9] # a proposal is scored if its IoU with the current box is in this range
damping: 0.7 # how far the box moves towards a better proposal
