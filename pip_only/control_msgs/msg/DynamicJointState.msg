std_msgs/Header header
string[] joint_names
InterfaceValue[] interface_values
