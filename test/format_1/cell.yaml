format: 1
arm: {driver: lbr_fri_ros2_stack, model: iiwa14, flange: 0.126, speed: 0.5, tool_speed: 1.0}
tool: {length: 0.15, yaw_deg: 0, body: [0.04, 0.09], finger: [0.012, 0.004, 0.06]}
gripper: {driver: robotiq_2f_85, speed: 0.1}
camera:
  driver: realsense
  mount: wrist
  pose: {xyz: [-0.075, 0.0, 0.06], rpy_deg: [0, 0, -90]}
look_pose: {height: 0.42}
table:
  height: -0.02
  work_area: {centre: [0.57, 0.0], size: [0.26, 0.44]}
  object_height: 0.0096
bins:
  - {centre: [0.55, 0.32], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.55, -0.32], size: [0.12, 0.14], height: 0.05, yaw_deg: 10}
keep_out:
  - {name: wall, centre: [-0.6, 0.0, 0.75], size: [0.1, 3.0, 1.5]}
grouping: {by: colour}
