# Edge strength by direction in a grid of cells, and ridge regression
_target_: edge_grid.EdgeGrid
cells: 4 # on each side
alpha: 0.1 # the ridge penalty
