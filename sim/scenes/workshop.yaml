# Small hardware of five kinds, each in two colours.
bins: 5
by: kind
others:
  - {shape: screw, colour: dark grey, count: 2}
  - {shape: screw, colour: yellow, count: 2}
  - {shape: nut, colour: black, count: 2}
  - {shape: nut, colour: yellow, count: 2}
  - {shape: washer, extent: [0.024, 0.024, 0.0025], colour: white, count: 2}
  - {shape: washer, extent: [0.024, 0.024, 0.0025], colour: orange}
  - {shape: key, colour: black, count: 2}
  - {shape: key, colour: blue}
bricks:
  - {size: 2x4, colour: red, count: 2}
  - {size: 2x4, colour: blue}
