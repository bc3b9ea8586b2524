# The paper's bricks and a bottle cap, which gets a bin of its own.
bins: 4
bricks:
  - {size: 2x4, colour: green, count: 3}
  - {size: 2x2, colour: green, count: 3}
  - {size: 2x2, colour: red, count: 3}
others:
  - {shape: cylinder, extent: [0.03, 0.03, 0.012], colour: yellow}
