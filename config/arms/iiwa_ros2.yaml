# ICube-Robotics/iiwa_ros2: ros2 launch iiwa_bringup iiwa.launch.py use_fake_hardware:=false
joints: [joint_a1, joint_a2, joint_a3, joint_a4, joint_a5, joint_a6, joint_a7]
joint_states: /joint_states
action: /iiwa_arm_controller/follow_joint_trajectory
external_torques: /ets_state_broadcaster/external_torques
base_frame: iiwa_base
flange_frame: tool0
flange_frame_at: 0.154
