xetal_layer(runtime xetal_codegen)
