"""A predictor as SQL, ONNX or PMML."""
