"""Registered infrared and visible pairs, and the patches cut from them."""
