"""aeroexp"""
