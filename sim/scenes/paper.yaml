# The experiment of Guérin and others (2017): big green, small green and small red.
bins: 3
bricks:
  - {size: 2x4, colour: green, count: 3}
  - {size: 2x2, colour: green, count: 3}
  - {size: 2x2, colour: red, count: 3}
