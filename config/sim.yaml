# The simulated cell: an iiwa 14 with a stock Robotiq 2F-85 and a RealSense D435 on its wrist.
# A scene uses as many of its bins as it asks for, from the first.
format: 1
arm:
  model: iiwa14
  flange: 0.126
  joints: [A1, A2, A3, A4, A5, A6, A7]
  joint_states: sim/joint_states
  action: sim/joint_trajectory_controller/follow_joint_trajectory
  external_torques: sim/external_torques
  speed: 1.0
  tool_speed: 10.0
tool:
  length: 0.174         # shut, with its coupling
  body: [0.075, 0.152]
  finger: [0.022, 0.0064, 0.038]
  finger_root: [0.02, 0.019]
gripper:
  driver: robotiq_2f_85
  action: sim/gripper_controller/gripper_cmd
  joint: finger_joint
  joint_states: sim/joint_states
  speed: 0.15
camera:
  mount: wrist
  pose: {xyz: [-0.075, 0.0, 0.06], rpy_deg: [0, 0, -90]}
  image: sim/camera/image_raw
  info: sim/camera/camera_info
  depth: sim/camera/depth/image_raw
  exposure: {node: simulator, auto: auto_exposure, time: exposure}
  latency: 0.0
  housing: [0.09, 0.025, 0.025]
table:
  height: 0.0
  work_area: {centre: [0.57, 0.0], size: [0.26, 0.44]}
survey: {height: 0.0}   # a simulation takes its own picture of the empty table
bins:                   # so far from the work area that the gripper, at any yaw, clears them
  - {centre: [0.55, 0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.55, -0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.425, 0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.425, -0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.675, 0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.675, -0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.3, 0.35], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.3, -0.35], size: [0.12, 0.14], height: 0.05}
