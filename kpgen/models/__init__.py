"""What running any pretrained model takes: finding it, choosing a device, and making the most of a CPU."""
