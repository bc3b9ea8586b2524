format: 1
arm:
  model: iiwa14
  flange: 0.126
  joints: [A1, A2, A3, A4, A5, A6, A7]
  joint_states: sim/joint_states
  action: sim/joint_trajectory_controller/follow_joint_trajectory
  base_frame: sim/base_link
  flange_frame: flange
  speed: 1.0
  tool_speed: 10.0
  silence: 3.0
tool:
  length: 0.15
  yaw_deg: 0.0
  body: [0.04, 0.09]
  finger: [0.012, 0.004, 0.06]
gripper:
  interface: gripper_command
  action: sim/gripper_controller/gripper_cmd
  joint: finger_joint
  joint_states: sim/joint_states
  stroke:
  - {position: 0.0, width: 0.0}
  - {position: 0.04, width: 0.08}
  effort: 20.0
  speed: 0.15
  timeout: 5.0
camera:
  mount: wrist
  pose:
    xyz: [-0.075, 0.0, 0.06]
    rpy_deg: [0.0, 0.0, -90.0]
  image: sim/camera/image_raw
  info: sim/camera/camera_info
  latency: 0.0
  housing: [0.09, 0.03, 0.03]
look_pose: {height: 0.42}
table:
  height: 0.0
  work_area:
    centre: [0.57, 0.0]
    size: [0.26, 0.44]
    yaw_deg: 0.0
  object_height: 0.0096
bins:
- centre: [0.55, 0.32]
  size: [0.12, 0.14]
  yaw_deg: 0.0
  height: 0.05
- centre: [0.55, -0.32]
  size: [0.12, 0.14]
  yaw_deg: 0.0
  height: 0.05
keep_out: []
grouping: {by: both, method: robust, weighting: gap_ratio, exponent: 1.0, 
    d_impact: false}
