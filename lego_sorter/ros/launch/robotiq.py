"""Start ros2_robotiq_gripper beside an arm's driver.

Its own launch file takes the names /controller_manager and /robot_description, as two of the arms'
drivers do, and grips with half of the gripper's 235 N.
"""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import Command, LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from lego_sorter.cell.shipped import shipped

NAMESPACE = "/gripper"
INTERFACES = ["gripper_command", "parallel_gripper_command"]
CONTROLLERS = ["joint_state_broadcaster", "robotiq_activation_controller"]


def robotiq_launch() -> LaunchDescription:
    folder = shipped("config/robotiq")
    urdf = Command([f"xacro '{folder}/2f_85.urdf.xacro' port:=", LaunchConfiguration("port")])
    return LaunchDescription(
        [
            DeclareLaunchArgument("port", default_value="/dev/ttyUSB0", description="Its device"),
            DeclareLaunchArgument(
                "interface",
                default_value=INTERFACES[0],
                choices=INTERFACES,
                description="As gripper.interface in the cell file",
            ),
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                namespace=NAMESPACE,
                parameters=[{"robot_description": ParameterValue(urdf, value_type=str)}],
                remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],  # it hangs on nothing
            ),
            Node(
                package="controller_manager",
                executable="ros2_control_node",
                namespace=NAMESPACE,
                parameters=[[f"{folder}/", LaunchConfiguration("interface"), ".yaml"]],
                remappings=[("~/robot_description", "robot_description")],  # for Humble
                output="screen",
            ),
            Node(
                package="controller_manager",
                executable="spawner",
                namespace=NAMESPACE,
                arguments=[
                    *CONTROLLERS,
                    "robotiq_gripper_controller",
                    "--controller-manager",
                    f"{NAMESPACE}/controller_manager",
                ],
            ),
        ]
    )
