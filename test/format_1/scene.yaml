bins: 2
lighting: even
table: grey
gap: 0.03
finger_friction: 1
board: false
bricks:
  - {size: 2x4, colour: green, count: 2}
  - {size: 2x2, colour: red, kind: brick, lying: upright, at: [0.55, 0.05], yaw_deg: 30}
others:
  - {shape: box, extent: [0.1, 0.09, 0.01], colour: yellow, at: [0.6, -0.13]}
