"""`bench hazards`: sorts among the things that a real table brings."""
