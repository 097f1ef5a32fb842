xetal_layer(ir xetal_lang)
