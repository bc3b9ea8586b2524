# What grouping by kind knows of one object: its picture, until the model has made a vector of it.
uint8[] jpeg             # a square crop, with the object's long side level
uint8[] cover            # 16 × 16 patches of that, by rows: how much of each the object fills, to 255
float32[] vector         # of unit length; empty until it is computed
string model             # the version of what computed it
