int32 bin
string name              # the bin's, if the cell file gives it one
string description       # "green, 32 × 16 mm, 3 objects"
