# ros-drivers/usb_cam: ros2 run usb_cam usb_cam_node_exe
image: /image_raw
info: /camera_info
latency: 0.3            # its stamps have been seen to trail the exposure by 0.15 s
exposure: {node: /usb_cam, auto: autoexposure, time: exposure}
