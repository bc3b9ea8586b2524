# The controllers of launch/robotiq.launch.py. From Jazzy on. It claims no effort interface, since the hardware has none.
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    robotiq_activation_controller: {type: robotiq_controllers/RobotiqActivationController}
    robotiq_gripper_controller: {type: parallel_gripper_action_controller/GripperActionController}
/**/robotiq_gripper_controller:
  ros__parameters:
    joint: robotiq_85_left_knuckle_joint
    allow_stalling: true
    stall_timeout: 0.05   # the driver reports no velocity, so every goal "stalls" after this
