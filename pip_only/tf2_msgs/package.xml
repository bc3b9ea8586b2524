<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.1.0</version>
  <description>The few types of tf2_msgs that lego_sorter uses, the same on the wire as Kilted's.</description>
  <maintainer email="maintainers@lego-sorter.example">The lego_sorter maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
