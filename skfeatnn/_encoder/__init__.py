"""Thermometer codes."""
