# lbr-stack/lbr_fri_ros2_stack, later than 2.1.2:
# ros2 launch lbr_bringup hardware.launch.py model:=iiwa14
joints: [lbr_A1, lbr_A2, lbr_A3, lbr_A4, lbr_A5, lbr_A6, lbr_A7]
joint_states: /lbr/joint_states
action: /lbr/joint_trajectory_controller/follow_joint_trajectory
external_torques: /lbr/dynamic_joint_states
base_frame: lbr_link_0
flange_frame: lbr_link_ee
flange_frame_at: 0.126
