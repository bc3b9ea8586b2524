# A box of mixed parts, tipped out: 60 pieces of 20 kinds, for six bins.
bins: 6
pile: true
bricks:
  - {size: 2x4, colour: red, count: 4}
  - {size: 2x2, colour: red, count: 3}
  - {size: 1x4, colour: red, kind: plate, count: 3}
  - {size: 2x3, colour: red, kind: slope, count: 2}
  - {size: 2x4, colour: blue, count: 4}
  - {size: 1x2, colour: blue, count: 3}
  - {size: 2x3, colour: blue, kind: plate, count: 3}
  - {size: 2x2, colour: blue, kind: round, count: 2}
  - {size: 2x3, colour: yellow, count: 4}
  - {size: 1x4, colour: yellow, count: 3}
  - {size: 2x2, colour: yellow, kind: tile, count: 3}
  - {size: 2x2, colour: green, count: 4}
  - {size: 2x4, colour: green, kind: plate, count: 3}
  - {size: 1x6, colour: green, count: 2}
  - {size: 2x4, colour: white, count: 3}
  - {size: 1x2, colour: white, kind: slope, count: 3}
  - {size: 1x4, colour: white, kind: tile, count: 2}
  - {size: 2x2, colour: black, count: 3}
  - {size: 1x3, colour: black, count: 3}
  - {size: 2x6, colour: black, kind: plate, count: 3}
