# Bricks as they fall out of a box: in one layer, most of them touching.
bins: 4
gap: 0
bricks:
  - {size: 2x4, colour: red, count: 8}
  - {size: 2x2, colour: yellow, count: 8}
  - {size: 1x4, colour: blue, count: 7}
  - {size: 2x3, colour: green, count: 7}
