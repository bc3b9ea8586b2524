# AGH-CEAI/robotiq_hande_driver, with the stock fingertips. Positions are metres of one finger.
interface: gripper_command
action: /gripper_action_controller/gripper_cmd
joint: robotiq_hande_left_finger_joint
joint_states: /joint_states
stroke:
  - {position: 0.0, width: 0.0}
  - {position: 0.025, width: 0.05}
effort: 20              # which its controller does not pass on
tool:                   # on Robotiq's coupling, straight on the flange
  length: 0.157
  body: [0.075, 0.075]
  finger: [0.021, 0.006, 0.038]
  finger_root: [0.018, 0.011]
