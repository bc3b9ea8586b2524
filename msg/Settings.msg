# How objects are grouped. See Recluster.srv for the choices.
int32 n_clusters
string by
string method
string weighting
float64 exponent
bool d_impact
