string name              # from the cell file; may be empty
uint8[3] colour          # in every picture
string contents          # in words
string group             # what goes here, in words; empty if nothing does
bool assigned            # by the owner
int32[] ids              # of the objects in it
float64 fill             # 1 is about all that it holds
