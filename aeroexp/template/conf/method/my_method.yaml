# The nearest class mean of colour histograms.
_target_: my_method.MyMethod
bins: 4 # for each of red, green and blue
