# zed-ros2-wrapper 5.1 or later, with depth_stabilization set to 0:
# ros2 launch zed_wrapper zed_camera.launch.py camera_model:=zedm publish_tf:=false
image: /zed/zed_node/rgb/color/rect/image
info: /zed/zed_node/rgb/color/rect/camera_info
depth: /zed/zed_node/depth/depth_registered
housing: [0.19, 0.035, 0.03]  # room for a ZED Mini about its left lens; measure yours
exposure: {node: /zed/zed_node, auto: video.auto_exposure_gain, time: video.exposure}
