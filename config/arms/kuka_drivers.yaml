# kroshu/kuka_drivers: ros2 launch kuka_sunrise_fri_driver startup.launch.py, then activate
# robot_manager. Given a namespace, it also
# prefixes the joints: then state joints, joint_states, action and external_torques yourself.
joints: [joint_1, joint_2, joint_3, joint_4, joint_5, joint_6, joint_7]
joint_states: /joint_states
action: /joint_trajectory_controller/follow_joint_trajectory
external_torques: /external_torque_broadcaster/joint_states
base_frame: base_link
flange_frame: flange
flange_frame_at: 0.152
