# Your own corruption, for any task: the test is scored clean and at each strength
_target_: aeroexp.tasks.corruption.CustomCorruption
function: ??? # module.function, which takes (image, strength, rng) and returns a uint8 RGB image
strengths: ??? # such as [0.2, 0.5], which gives the conditions clean, NAME_0.2 and NAME_0.5
name: null # of the conditions; the function's by default
seed: ${seed}
