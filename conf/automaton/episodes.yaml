# Histories in a file that each have a rule of their own; see docs/unseen-rules.md.
_target_: cabench.sources.episodes_in
path: null       # JSON lines in the 1dCA format, NPY, or NPZ with an array named frames
test_path: null  # a second file that holds the test set
boundary: periodic  # periodic, fixed, reflective, or open if the edge is unknown
boundary_state: null  # what lies past a fixed edge; 0 unless it is given
states: null     # the highest value in the file, plus one
