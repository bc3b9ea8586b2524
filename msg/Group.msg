int32 bin
string description       # "green, 32 × 16 mm, 3 objects"
