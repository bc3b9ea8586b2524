int32 id
string name              # "green 32 × 16 mm"
string state             # seen, left, held, lost or gone
int32 bin                # where it would go, or -1
string reason            # why it stays; may be empty
bool assignable          # false for a heap, an obstacle or a part of an object
int32[] outline          # x0, y0, x1, y1, ... in the last look's pixels; empty if it is not in that
