# OrbbecSDK_ROS2: ros2 launch orbbec_camera gemini_330_series.launch.py depth_registration:=true
image: /camera/color/image_raw
info: /camera/color/camera_info
depth: /camera/depth/image_raw
housing: [0.15, 0.03, 0.035]  # room for a 90 mm body about an off-centre lens; measure yours
