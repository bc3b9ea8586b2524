# The simulated cell. A scene uses as many of its bins as it asks for, from the first.
format: 1
arm:
  model: iiwa14
  flange: 0.126
  joints: [A1, A2, A3, A4, A5, A6, A7]
  joint_states: sim/joint_states
  action: sim/joint_trajectory_controller/follow_joint_trajectory
  speed: 1.0
  tool_speed: 10.0
  silence: 3.0          # drawing a frame holds the simulator up, the more so on a busy machine
tool:
  length: 0.15
  body: [0.04, 0.09]
  finger: [0.012, 0.004, 0.06]
gripper:
  interface: gripper_command
  action: sim/gripper_controller/gripper_cmd
  joint: finger_joint
  joint_states: sim/joint_states
  stroke: [{position: 0.0, width: 0.0}, {position: 0.04, width: 0.08}]
  effort: 20
  speed: 0.15           # as a Robotiq 2F-85
camera:
  mount: wrist
  pose: {xyz: [-0.075, 0.0, 0.06], rpy_deg: [0, 0, -90]}
  image: sim/camera/image_raw
  info: sim/camera/camera_info
  latency: 0.0
table:
  height: 0.0
  work_area: {centre: [0.57, 0.0], size: [0.26, 0.44]}
survey: {height: 0.0}   # a simulation takes its own picture of the empty table
bins:
  - {centre: [0.55, 0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.55, -0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.425, 0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.425, -0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.675, 0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.675, -0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.3, 0.35], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.3, -0.35], size: [0.12, 0.14], height: 0.05}
