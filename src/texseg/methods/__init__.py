"""How labels arise from features."""
