# The standard benchmark, version 2: 50 problems on 35 rules, with five seeds. It holds every rule
# of classes III and IV, the four of class I that aren't trivial three steps ahead, and 16 of II.
# No horizon is a power of two. Without the longest, a network that is told the light cone would
# have little left to solve. Scores are quoted from it, so a change needs a new version.
overrides:
  - model=tree
  - seed=0,1,2,3,4
parts:
  - [task=cell, task.horizon=3, "automaton.rule=136,160,22,60,105,146,41,110"]
  - [task=cell, task.horizon=5, "automaton.rule=168,37,74,142,18,45,90,54,106"]
  - [task=cell, task.horizon=7, "automaton.rule=56,73,154,122,150,110"]
  - [task=cell, task.horizon=13, "automaton.rule=9,25,26,37,57,62,73,94,184,30,146,54,106,110"]
  - [task=three_cells, task.horizon=3, "automaton.rule=40,9,57,94,30,126,54"]
  - [task=majority, task.horizon=3, "automaton.rule=14,43,232,30,41,106"]
