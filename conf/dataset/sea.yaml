# Boats in public footage: onboard, aerial and from the shore
defaults: [sequence_folder, _self_]
root: ${data_dir:}/sea
about:
  title: Sea footage
  credit: >-
    Re-encoded clips of USVTrack (sequence 16), UAV123 (boat1; Mueller et al.) and DAVIS 2016
    (boat; Perazzi et al., CC BY-NC 4.0)
  synthetic: false
  terms: Gather the clips from their own sets, under their own terms; docs/tracking.md has the layout.
