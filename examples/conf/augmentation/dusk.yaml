# A quarter of the light.
_target_: shapes.Dusk
conditions: [clean, dusk]
