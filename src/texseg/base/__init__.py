"""What every other part stands on: errors, limits, units, colours, boxes, views and threads."""
