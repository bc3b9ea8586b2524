<?xml version="1.0"?>
<!-- A force multiplier of 0 is the gripper's gentlest grip, about 20 N. -->
<robot xmlns:xacro="http://wiki.ros.org/xacro" name="gripper">
  <xacro:arg name="port" default="/dev/ttyUSB0"/>
  <xacro:include filename="$(find robotiq_description)/urdf/robotiq_2f_85_macro.urdf.xacro"/>
  <link name="mount"/>
  <xacro:robotiq_gripper name="gripper" prefix="" parent="mount" com_port="$(arg port)"
                         gripper_force_multiplier="0.0">
    <origin/>
  </xacro:robotiq_gripper>
</robot>
