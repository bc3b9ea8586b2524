string name
bool passed
string detail            # what was found and, if it failed, the remedy
