cmake_minimum_required(VERSION 3.20)
project(tf2_msgs C CXX)

include(../../cmake/interfaces.cmake)
generate_interfaces(geometry_msgs)
ament_package()
