# More classes than bins: two classes share a bin, and none is split.
bins: 3
bricks:
  - {size: 2x4, colour: green, count: 3}
  - {size: 2x2, colour: green, count: 3}
  - {size: 2x2, colour: red, count: 3}
  - {size: 2x4, colour: blue, count: 3}
