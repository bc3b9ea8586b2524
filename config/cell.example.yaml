# Copy this file and fill in every empty value: it is refused until you have. Nothing here can be
# guessed, because a wrong guess drives the fingers into the table. docs/cell-file.md has every key.
# Lengths are metres. Places are in the arm's base frame: x forward, y left, z up.
format: 1

arm:
  driver: lbr_fri_ros2_stack  # or iiwa_ros2, kuka_drivers: fills in the names of joints and topics
  model:                      # iiwa7 or iiwa14
  flange:                     # wrist centre (A6's axis) to the flange's face: 0.126 for the plain
                              # flange, 0.152 to 0.154 for most other media flanges
  speed: 0.1                  # of the joints' limits. Raise it only after a sort has gone well
  tool_speed: 0.25            # m/s

tool:                         # docs/images/frames.svg shows its frame, and the camera's
  yaw_deg:                    # 0 if the jaws close along the flange's y, 90 if along its x
  # The Robotiq presets state the rest. State `length` yourself if there is an adapter plate.
  # length:                   # flange to fingertips, with the jaws shut
  # body:                     # [across, along] the jaws' travel: a box around all but the fingers
  # finger:                   # [width, thickness, free length] of one finger

gripper:
  driver:                     # robotiq_2f_85, robotiq_2f_85_parallel, robotiq_hande or schunk_egk.
                              # For any other, drop it and state interface, action, joint,
                              # joint_states, stroke and effort
  # Under lego_sorter's robotiq.launch.py:
  # action: /gripper/robotiq_gripper_controller/gripper_cmd
  # joint_states: /gripper/joint_states

camera:
  driver: realsense_rgbd      # or orbbec, zed; with no depth: realsense, usb_cam
  mount:                      # wrist or fixed
  # The optical frame (x right, y down, z forward): from the flange on a wrist, else from the base.
  # Measure it with a ruler, and let `lego-sorter calibrate` make it exact before you sort.
  pose:
    xyz:
    rpy_deg:

table:
  height:                     # of its top, above the arm's base; 0 if the arm stands on it
  work_area: {centre: [0.57, 0.0], size: [0.26, 0.44]}
  object_height: 0.0096       # bricks; plates are 0.0032, Duplo 0.0192

bins:                         # outside sizes; they count from 0. Keep them 85 mm from the work area
  - {centre: [0.55, 0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.55, -0.375], size: [0.12, 0.14], height: 0.05}
  - {centre: [0.425, 0.375], size: [0.12, 0.14], height: 0.05}

# Whatever else the arm could hit: walls, a camera's stand, where people sit.
keep_out: []
#  - {name: wall, centre: [-0.6, 0.0, 0.75], size: [0.1, 3.0, 1.5]}
