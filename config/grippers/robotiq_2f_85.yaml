# PickNikRobotics/ros2_robotiq_gripper, as released for Humble. Positions are radians of the knuckle; the
# widths and the tips' rise follow from its linkage.
interface: gripper_command
action: /robotiq_gripper_controller/gripper_cmd
joint: robotiq_85_left_knuckle_joint
joint_states: /joint_states
stroke:
  - {position: 0.0, width: 0.085, rise: 0.0135}
  - {position: 0.1, width: 0.0759, rise: 0.01}
  - {position: 0.2, width: 0.066, rise: 0.007}
  - {position: 0.3, width: 0.0557, rise: 0.0045}
  - {position: 0.4, width: 0.0449, rise: 0.0025}
  - {position: 0.5, width: 0.0337, rise: 0.001}
  - {position: 0.6, width: 0.0223, rise: 0.0001}
  - {position: 0.7, width: 0.0107, rise: -0.0002}
  - {position: 0.7929, width: 0.0, rise: 0.0}
effort: 20              # which the driver ignores
tool:                   # on Robotiq's coupling, straight on the flange
  length: 0.174         # with the jaws shut
  body: [0.075, 0.152]
  finger: [0.022, 0.0064, 0.038]
  finger_root: [0.02, 0.019]
