"""The pretrained model, DINOv2, on onnxruntime."""
