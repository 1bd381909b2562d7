"""The hard split: sessions that an agent worked, and the trials that are made from them."""
