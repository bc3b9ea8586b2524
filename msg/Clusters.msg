# The grouping of every object seen since the bins were emptied.
int32[] ids              # the planner's id of each object
int32[] bins             # one per object, counted from 0
Group[] groups
string decided_by        # linkage, nearest, k-means or ward; empty if there was nothing to decide
string[] features
float64[] weights        # one per feature, summing to 1: its share of the spread that this saw
bool doubtful            # another grouping would fit nearly as well
int32[] outliers         # ids flagged by D-IMPACT, if the cell file turns it on
string[] notes           # what a person should know, such as a new class sharing a bin
Settings settings
uint32 revision          # counts the changes of the settings
