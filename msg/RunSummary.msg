int32 id
float64 began            # seconds since 1970
string outcome           # empty while it runs, or if its planner was killed
string message
string folder            # on the planner's host
