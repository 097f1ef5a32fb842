xetal_layer(codegen xetal_ir)
