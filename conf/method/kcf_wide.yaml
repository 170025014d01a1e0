# Tracking: KCF with a search window 5.5 times the target
defaults: [kcf, _self_]
window: 5.5
template_sides: [16, 704] # the target keeps the resolution that it has in kcf
