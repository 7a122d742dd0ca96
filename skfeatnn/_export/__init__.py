"""A predictor as SQL or as ONNX."""
