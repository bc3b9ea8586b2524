cmake_minimum_required(VERSION 3.20)
project(control_msgs C CXX)

include(../../cmake/interfaces.cmake)
generate_interfaces(action_msgs builtin_interfaces sensor_msgs std_msgs trajectory_msgs)
ament_package()
