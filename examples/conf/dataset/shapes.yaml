# Generated polygons on noise.
_target_: shapes.Shapes
size: 64 # pixels a side
seed: ${seed}
about: {title: Polygons, synthetic: true}
