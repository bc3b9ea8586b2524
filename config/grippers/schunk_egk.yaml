# SCHUNK-SE-Co-KG/schunk_egu_egk_gripper v1. Positions are millimetres. Stroke and effort depend on
# the size and on your fingers, so state them, such as:
#   stroke: [{position: 0, width: 0}, {position: 83, width: 0.083}]
#   effort: 75
# It answers a cancel with a fast stop: after a stop that caught the jaws moving, call its
# `acknowledge` service.
interface: gripper_command
action: /gripper_control
joint: egu_prismatic_joint_translational_left
joint_states: /joint_states
moving_effort: 0        # it takes any goal with an effort for a grip
grip_position: 0        # at any other it expects the object to be just there
