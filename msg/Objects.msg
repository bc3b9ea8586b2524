# Everything measured in one frame. The header has the frame's stamp and the arm's base frame.
std_msgs/Header header
Object[] objects
string hidden            # why part of the work area was not seen, and the remedy; empty if all of it was
bool blocked             # true if something reaches in or lies over it, so that the arm must keep away
Object[] beyond          # just outside the work area: never picked, but the fingers keep clear
