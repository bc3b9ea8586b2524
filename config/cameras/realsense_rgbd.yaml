# realsense-ros: ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true
image: /camera/camera/color/image_raw
info: /camera/camera/color/camera_info
depth: /camera/camera/aligned_depth_to_color/image_raw
housing: [0.15, 0.03, 0.03]   # a D435, about its off-centre colour lens
exposure: {node: /camera/camera, auto: rgb_camera.enable_auto_exposure, time: rgb_camera.exposure}
