# PickNikRobotics/ros2_robotiq_gripper, as released for Humble. Positions are radians of the knuckle; the
# widths follow from its linkage. Measure tool.length with the jaws shut, when they reach farthest.
interface: gripper_command
action: /robotiq_gripper_controller/gripper_cmd
joint: robotiq_85_left_knuckle_joint
joint_states: /joint_states
stroke:
  - {position: 0.0, width: 0.085}
  - {position: 0.2, width: 0.066}
  - {position: 0.4, width: 0.0448}
  - {position: 0.6, width: 0.0222}
  - {position: 0.7929, width: 0.0}
effort: 20
