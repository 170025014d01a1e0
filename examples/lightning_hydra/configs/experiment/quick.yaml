# @package _global_
experiment: quick
method:
  network: {width: 8}
  trainer: {max_epochs: 2}
