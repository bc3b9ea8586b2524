"""The three drivers' messages of external torques, as their sources fill them."""

import numpy as np
from control_msgs.msg import DynamicJointState, InterfaceValue
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from lego_sorter.ros.drivers.torques import torques_from

JOINTS = [f"A{number}" for number in range(1, 8)]
TORQUES = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]


def dynamic(interface):
    values = [
        InterfaceValue(interface_names=["effort", interface], values=[50.0, torque])
        for torque in reversed(TORQUES)
    ]
    return DynamicJointState(joint_names=JOINTS[::-1], interface_values=values)


def test_each_message_gives_the_torques_with_a1_first():
    assert torques_from(Float64MultiArray(data=TORQUES), JOINTS) == TORQUES
    assert torques_from(JointState(name=JOINTS[::-1], effort=TORQUES[::-1]), JOINTS) == TORQUES
    assert torques_from(dynamic("external_torque"), JOINTS) == TORQUES


def test_a_message_without_external_torques_gives_none():
    assert np.isnan(torques_from(dynamic("commanded_torque"), JOINTS)).all()
    assert np.isnan(torques_from(JointState(name=JOINTS), JOINTS)).all()
